// The foot of a review: approving, refusing or overturning the visit as it was shown.

import { mayAct, maySupervise, mayUsePad } from "../core/state.js";
import { t, translated } from "../core/texts.js";
import { causesInWords, postSupervised } from "../dialogs/supervisor.js";
import { useLayoutEffect, useState } from "../vendor/hooks.js";
import { evenIfClosed } from "./dialogs.js";
import { Button, Field, Form, ProblemLine, Tick, formOf, required } from "./forms.js";
import { html } from "./html.js";
import { notify } from "./notices.js";
import { badgesOf, needsStaff, resultsOf, titleOf } from "./wording.js";

export function Decision({ dialog, review, causes, action }) {
  const [isOverturning, setOverturning] = useState(false);
  useLayoutEffect(() => {
    if (isOverturning) document.querySelector("#review [name=reason]").focus();
  }, [isOverturning]);
  if (!mayAct()) return null;
  if (needsStaff(review.visit) || isOverturning) return html`<${DecisionForm} dialog=${dialog} review=${review} causes=${causes} action=${action} />`;
  return review.visit.may_overturn && html`<${Button} onClick=${() => setOverturning(true)}>${t("Overturn…")}<//>`;
}

function approvalIn(form, visit) {
  const { learn, learn_rejected, despite_suspension, was_told } = form.values;
  const reason = required(form.text("reason"), "no-proof");
  required(!visit.suspension || despite_suspension, "tick-suspension");
  return { reason, learn: learn || learn_rejected, learn_rejected, despite_suspension, was_told };
}

// A document takes only ink that its signer has just made.
const mayApprove = ({ visit: { request }, finding }) => !request.document || (finding && finding.reason !== "replay");

function DecisionForm({ dialog, review, causes, action }) {
  const { visit, why_not_learn, learns_by_default, may_learn_rejected, may_enrol_now } = review;
  const { request } = visit;
  // Ticks that outlast a sign-out hold only for the version of the visit that they were made for.
  const draft = (dialog.draft[`${visit.seen.version} ${visit.suspension?.utc}`] ??= {});
  const form = formOf(draft, { reason: "", learn: learns_by_default, learn_rejected: false, despite_suspension: false, was_told: false });

  const button = (verb, words, tone, body = () => approvalIn(form, visit)) => {
    const onClick = action.run(() => evenIfClosed(dialog, visit, titleOf(visit), async () => {
      const about = { title: words, subject: titleOf(visit), record: visit, reason: form.text("reason") };
      const answer = await postSupervised(`visits/${request.id}/${verb}`, { ...body(), seen: visit.seen }, about);
      const decided = answer.approved ?? answer;
      const results = resultsOf(decided);
      dialog.close();
      notify({ record: decided, title: titleOf(decided), words: html`${badgesOf(decided)} ${results.join(" ")}`, tone: results.length ? "info" : "good" });
    }));
    return html`<${Button} tone=${tone} onClick=${onClick}>${words}<//>`;
  };
  const buttons = request.outcome ? [button("overturn", t("Overturn and approve"), "good")] : [
    button("refuse", t("Refuse"), "bad", () => ({ reason: form.text("reason") })),
    may_enrol_now && mayUsePad() && button("approve-and-enrol", t("Approve and enrol now"), ""),
    mayApprove(review) && button("approve", request.kind === "enrol" ? t("Approve without enrolling") : t("Approve"), "good"),
  ];
  // It has no submit button, so Enter in the text box decides nothing.
  return html`
    <${Form} action=${action} class="decision">
      ${request.outcome && html`<p class="whole quiet">${t("This visit has ended, and its till was told so. The customer may have paid another way. Overturning it makes a second receipt.")}</p>`}
      ${!mayApprove(review) && html`<p class="whole quiet">${t("The PDF needs their own signature, so this cannot be approved.")}</p>`}
      ${!maySupervise() && causes.length > 0 && html`
        <p class="whole needs-supervisor"><strong>${t("Approving needs a supervisor.")}</strong> ${causesInWords(causes)}</p>`}
      <${Field} label=${t("How do you know who this is?")} list="proofs" maxlength="1000" placeholder=${t("Needed to approve")} ...${form.field("reason")} />
      <datalist id="proofs">
        ${[t("Identity card"), t("Passport or driving licence"), t("Known to staff")].map((proof) => html`<option value=${proof} />`)}
      </datalist>
      <div class="ticks">
        ${visit.never_shown && html`<${Tick} label=${t("I have told the customer what this is for")} ...${form.tick("was_told")} />`}
        ${visit.suspension && html`<${Tick} label=${t("Approve despite the suspension")} ...${form.tick("despite_suspension")} />`}
        ${!why_not_learn && html`<${Tick} label=${t("Keep this signature as a reference")} ...${form.tick("learn")} />`}
        ${may_learn_rejected && html`<${Tick} label=${t("I watched them sign: keep it, though it was rejected")} ...${form.tick("learn_rejected")} />`}
        ${why_not_learn && !may_learn_rejected && request.tries > 0 &&
          html`<small class="quiet">${t("It cannot be kept as a reference: {why}.", { why: translated(why_not_learn) })}</small>`}
      </div>
      <div class="buttons end">${buttons}</div>
      <${ProblemLine} problem=${action.problem} />
    <//>`;
}
