// The review, in which staff look at one visit and decide it.
//
// What it shows never changes under the teller. If the visit does, the review says so and can no
// longer decide anything, until they ask to look again.

import { addButton, closeDialog, openDialog } from "./dialogs.js";
import { notify } from "./notices.js";
import { button, make, parts, showProblem, warning, when } from "./page.js";
import { get, post } from "./terminal.js";
import { watch } from "./watch.js";
import { badgesOf, cautionsOf, detailsOfSuspension, othersOf, resultsOf, signatureOf, titleOf, turnsOf } from "./wording.js";

export function review(listed) {
  const dialog = openDialog("review-template", listed, titleOf(listed));
  get(`visits/${listed.request.id}`).then(
    (answer) => fill(dialog, answer),
    (error) => showProblem(dialog, error.message),
  );
}

function fill(dialog, answer) {
  const { visit } = answer;
  dialog.querySelector("h2").replaceChildren(...titleOf(visit));
  dialog.querySelector(".state").replaceChildren(...stateOf(visit));
  dialog.querySelector(".evidence").replaceChildren(evidenceOf(answer));
  prepareApproval(dialog.querySelector("form"), answer);
  if (!visit.request.outcome) offerDecision(dialog, visit);
  if (visit.may_overturn) offerOverturning(dialog, visit);
  let known = visit;
  const onNews = (now) => {
    // While busy, the change is most likely this teller's own decision.
    if (dialog.ariaBusy || !hasChanged(known, now)) return;
    showChange(dialog, visit, now);
    known = now;
  };
  watch(dialog, visit, { onNews });
}

const hasChanged = (before, now) =>
  before.seen.version !== now.seen.version ||
  before.suspension?.utc !== now.suspension?.utc ||
  before.overturned_as !== now.overturned_as;

function showChange(dialog, shown, now) {
  const signedAgain = now.request.tries > shown.request.tries;
  const alert = warning(
    signedAgain ? "The customer has signed again. " : "This visit has changed. ",
    "What you see below is out of date. ",
    button("Look again", () => {
      closeDialog(dialog);
      review(now);
    }),
  );
  dialog.querySelector(".state").replaceChildren(alert, ...stateOf(now));
  dialog.querySelector(".evidence").classList.add("stale");
  for (const part of dialog.querySelectorAll("form, .overturning")) part.hidden = true;
  showProblem(dialog, "");
  dialog.querySelector("h2").focus();
}

function stateOf(visit) {
  const { request, signature, suspension, decided_by, staff_reason } = visit;
  const decision = decided_by && parts(`By ${decided_by}`, staff_reason);
  return [
    make("p", {}, badgesOf(visit), " ", ...(decision || [])),
    signature && make("p", {}, ...parts(
      signatureOf(visit),
      `Enrolled ${when(signature.enrolled_utc)} by ${signature.enrolled_by}`,
    )),
    ...turnsOf(visit).map((turn) => make("p", {}, ...parts(turn))),
    request.part_of && request.document && !request.outcome &&
      make("p", {}, "Approving puts this signature into the PDF. If it was not recognised, the PDF says so."),
    ...othersOf(visit).map(otherSignerWarning),
    ...cautionsOf(visit),
    ...resultsOf(visit).map((result) => make("p", {}, result)),
    suspension && warning(...detailsOfSuspension(suspension)),
  ].filter(Boolean);
}

function otherSignerWarning({ signer, words }) {
  const line = warning(...words);
  watch(line, signer);
  return line;
}

const evidenceOf = ({ visit: { request }, finding, attempt, references, blobs }) =>
  make(
    "div",
    {},
    finding && make("p", {}, make("strong", {}, finding.explanation)),
    request.check?.confirm && make("p", {}, "Staff must confirm this request, even if it matches."),
    request.text && make("p", { className: "asked quiet", dir: "auto" }, request.text),
    make(
      "div",
      { className: "panels" },
      attempt && panel("This signature", picture(attempt, "This signature", "attempt")),
      references.length && panel("On file", make("div", { className: "references" },
        ...references.map((source, at) => picture(source, `Reference ${at + 1}`)))),
      blobs && panel("Image and blobs", picture(blobs, "The image with numbered blobs", "blobs")),
      finding && panel("Scores (higher is more likely genuine)", scores(finding)),
    ),
  );

const panel = (title, content) => make("section", {}, make("h3", {}, title), content);

const picture = (src, alt, className = "") => make("img", { src, alt, className });

function scores({ score, experts }) {
  const line = ([name, value]) =>
    make("tr", {}, make("th", { scope: "row" }, name), make("td", {}, value.toFixed(2)));
  return make("table", {}, ...[["All experts together", score], ...Object.entries(experts)].map(line));
}

function offerDecision(dialog, visit) {
  const form = dialog.querySelector("form");
  form.hidden = false;
  const refuse = () => decide(dialog, visit, "refuse", { reason: form.reason.value });
  const approve = () => decide(dialog, visit, "approve", approvalIn(form, visit));
  const label = visit.request.kind === "enrol" ? "Approve without enrolling" : "Approve";
  addButton(dialog, visit, "Refuse", "bad", refuse);
  addButton(dialog, visit, label, "good", approve);
}

function offerOverturning(dialog, visit) {
  const offer = dialog.querySelector(".overturning");
  offer.hidden = false;
  offer.querySelector("button").onclick = (event) => {
    event.target.remove();
    const form = dialog.querySelector("form");
    form.hidden = false;
    const overturn = () => decide(dialog, visit, "overturn", approvalIn(form, visit));
    addButton(dialog, visit, "Overturn and approve", "good", overturn);
    form.reason.focus();
  };
}

function prepareApproval(form, { visit: { request, suspension }, why_not_learn, learns_by_default, may_learn_rejected }) {
  form.despite_suspension.parentElement.hidden = !suspension;
  form.learn.parentElement.hidden = Boolean(why_not_learn);
  form.learn.checked = learns_by_default;
  form.learn_rejected.parentElement.hidden = !may_learn_rejected;
  if (why_not_learn && !may_learn_rejected && request.tries) {
    form.querySelector(".quiet").append(`It cannot be kept as a reference: ${why_not_learn}.`);
  }
}

function approvalIn(form, { suspension }) {
  const approval = {
    reason: form.reason.value.trim(),
    learn: form.learn.checked || form.learn_rejected.checked,
    learn_rejected: form.learn_rejected.checked,
    despite_suspension: form.despite_suspension.checked,
  };
  if (!approval.reason) throw new Error("Say how you know who this is.");
  if (suspension && !approval.despite_suspension) {
    throw new Error("This signer is suspended. To approve all the same, tick the box.");
  }
  return approval;
}

async function decide(dialog, visit, verb, body) {
  const decided = await post(`visits/${visit.request.id}/${verb}`, { ...body, seen: visit.seen });
  closeDialog(dialog);
  const results = resultsOf(decided);
  if (results.length) notify(decided, ...titleOf(decided), `: approved. ${results.join(" ")}`);
}
