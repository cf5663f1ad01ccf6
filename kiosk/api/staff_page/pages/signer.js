// One signer: how they stand, their signatures and their history.

import { get, lookUp } from "../core/calls.js";
import { dayOf } from "../core/formats.js";
import { useWatch } from "../core/news.js";
import { Problem } from "../core/problems.js";
import { mayAct, mayUsePad, state } from "../core/state.js";
import { t } from "../core/texts.js";
import { addSignature, replaceSignatures } from "../dialogs/enrol.js";
import { HoldNote, holdSigner } from "../dialogs/legal_holds.js";
import { changesTo } from "../dialogs/signer_changes.js";
import { askForm } from "../parts/ask_form.js";
import { Button, ProblemLine, useLoaded } from "../parts/forms.js";
import { History } from "../parts/history.js";
import { Card, Empty, Note, PageTop, badge, html, parts } from "../parts/html.js";
import { byWhom, cautionOf, labelOf, nameOf, standingOf, suspensionOf } from "../parts/wording.js";
import { useLayoutEffect } from "../vendor/hooks.js";
import { forgetSearch } from "./signers.js";
import { showVisitsOf } from "./visits.js";

async function load(subject) {
  const [record] = (await get(`desk?${new URLSearchParams({ subject })}`)).signers;
  if (!record) throw new Problem("erased");
  return lookUp("signer/details", { signer: record.id, subject });
}

function leaveErased() {
  forgetSearch();
  location.replace("#signers");
}

// A wait runs down with every poll, and counts only when its badge changes.
const looksOf = (signer) => JSON.stringify({ ...signer, wait_s: standingOf(signer) });

export function Signer({ subject }) {
  const { answer: details, problem, isBusy, reload } = useLoaded(() => load(subject), [subject]);
  const signer = details?.record;
  useWatch(signer, { onNews: (now) => isBusy || looksOf(now) === looksOf(signer) || reload(), onErased: leaveErased });
  // Polls tell of the signer's standing alone, and a dialog may have changed more, or found more changed.
  const hasDialog = state.dialogs.length > 0;
  useLayoutEffect(() => void (details && !hasDialog && reload()), [hasDialog]);
  const changes = details && changesTo(details, leaveErased);
  const ask = () => {
    askForm().set({ signer: signer.id });
    location.hash = "today";
  };
  return html`
    <a class="back" href="#signers">${t("All signers")}</a>
    <${PageTop} title=${signer ? html`${nameOf(signer)} ${badge(standingOf(signer))}` : t("Signers")}>
      ${signer && html`<${Button} onClick=${() => showVisitsOf(signer.id)}>${t("Their visits")}<//>`}
      ${signer && mayUsePad() && html`<${Button} tone="main" onClick=${ask}>${t("Start a visit")}<//>`}
    <//>
    <${ProblemLine} problem=${problem} />
    ${details && html`
      <${Standing} details=${details} changes=${changes} />
      <div class="signer ${mayAct() ? "with-actions" : ""}">
        <${Card} id="signatures" title=${t("Signatures")}>
          ${details.signatures.map((signature) => html`<${Signature} key=${signature.label} signature=${signature} changes=${changes} />`)}
          ${!details.signatures.length && html`<${Empty}>${t("No signature is on file.")}<//>`}
        <//>
        ${mayAct() && html`<${Actions} details=${details} changes=${changes} />`}
        <${History} details=${details} />
      </div>`}`;
}

const offer = ({ title, tone, open }) => mayAct() && html`<${Button} key=${title} tone=${tone && "careful"} onClick=${open}>${title}<//>`;

function Standing({ details: { record: signer, cannot_sign, others_holds }, changes }) {
  const note = (tone, words, change) => html`<${Note} tone="${tone} spread"><span>${words}</span>${change && offer(change)}<//>`;
  return html`
    <div id="standing">
      ${signer.suspension && note("bad", suspensionOf(signer.suspension), changes.resume)}
      ${signer.failures > 0 && note("caution", t("Failed tries: {count}", { count: signer.failures }), changes.unlock)}
      ${cannot_sign && note("info", parts(t("Goes straight to staff"), cannot_sign.reason, byWhom(cannot_sign)), changes.canSign)}
      ${signer.withdrawn_at && note("caution", t("They withdrew their biometrics on {day}. Staff decide their visits until they enrol again.", { day: dayOf(signer.withdrawn_at) }))}
      ${signer.legal_holds.map((hold) => html`<${HoldNote} hold=${hold} record=${signer} subject=${nameOf(signer)} />`)}
      ${others_holds.map((hold) => note("info", parts(t("Legal hold on someone they signed with or for"), hold.signer, hold.reason, byWhom(hold))))}
      ${signer.cautions.map((caution) => note("caution", cautionOf(caution, signer.signatures)))}
    </div>`;
}

function Actions({ details: { record: signer, cannot_sign }, changes }) {
  const offered = [
    mayUsePad() && { title: t("Add a signature"), open: () => addSignature(signer) },
    mayUsePad() && { title: t("Replace signatures"), open: () => replaceSignatures(signer) },
    changes.rename,
    !cannot_sign && changes.cannotSign,
    changes.export,
    { title: t("Place a legal hold"), open: () => holdSigner(signer) },
    !signer.suspension && changes.suspend,
    !signer.withdrawn_at && changes.withdraw,
    changes.erase,
  ];
  return html`<${Card} id="actions" title=${t("Actions")}><div class="stack">${offered.filter(Boolean).map(offer)}</div><//>`;
}

function Signature({ signature, changes }) {
  const { label, enrolled_utc, enrolled_by, until, expired, removable, samples, learned } = signature;
  const day = until && dayOf(until);
  const end = !until ? [t("No end date"), ""] : expired ? [t("Expired {day}", { day }), "bad"] : [t("Until {day}", { day }), "info"];
  return html`
    <div class="signature">
      <div class="card-top">
        <div>
          <h3><bdi>${labelOf(label)}</bdi> ${badge(end)}</h3>
          <small class="quiet">${t("Enrolled {day} by {name}", { day: dayOf(enrolled_utc), name: enrolled_by })}</small>
        </div>
        ${removable && offer(changes.removeSignature(signature))}
      </div>
      <div class="samples">
        ${samples.map((src, at) => html`<img class="paper" src=${src} alt=${t("Reference {number}", { number: at + 1 })} />`)}
        ${learned.map((one) => html`
          <figure key=${one.id}>
            <img class="paper" src=${one.picture} alt="" />
            <figcaption>${parts(t("Learned"), dayOf(one.utc), one.by)}</figcaption>
            ${offer(changes.removeReference(one))}
          </figure>`)}
      </div>
    </div>`;
}
