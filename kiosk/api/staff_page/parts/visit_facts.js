// What a review says of the visit itself: warnings, what was asked, and its files.

import { save } from "../core/calls.js";
import { dayOf, when } from "../core/formats.js";
import { useWatch } from "../core/news.js";
import { mayAct } from "../core/state.js";
import { t, translated } from "../core/texts.js";
import { HoldNote, holdVisit } from "../dialogs/legal_holds.js";
import { useState } from "../vendor/hooks.js";
import { Button, ProblemLine, useAction } from "./forms.js";
import { Facts, Note, html, icon, parts } from "./html.js";
import { labelOf, needsStaff, othersOf, resultsOf, suspensionOf, titleOf, turnsOf, whyWaiting } from "./wording.js";

export const isFromElsewhere = ({ request }) => ["file", "remote"].includes(request.source);

function OtherSigner({ signer, words }) {
  const [isErased, setErased] = useState(false);
  useWatch(signer, { onErased: () => setErased(true) });
  return !isErased && html`<${Note}>${words}<//>`;
}

export function VisitWarnings({ visit }) {
  const { request, suspension } = visit;
  const mayBeApproved = needsStaff(visit) || visit.may_overturn;
  const cautions = [whyWaiting(visit), ...visit.cautions.map(translated)];
  const facts = [
    isFromElsewhere(visit) && t("This signature came as a file. Nobody signed at the terminal, or saw the request there."),
    request.check?.confirm && !request.outcome && t("Staff must confirm this request, even if it matches."),
    request.part_of && request.document && !request.outcome &&
      t("Approving puts this signature into the PDF. If it was not recognised, the PDF says so."),
    ...resultsOf(visit),
  ];
  return html`
    ${suspension && html`<${Note} tone="bad">${suspensionOf(suspension)}<//>`}
    ${mayBeApproved && visit.never_shown && html`<${Note} tone="bad">${t("The terminal never showed this request to the customer.")}<//>`}
    ${othersOf(visit).map((other) => html`<${OtherSigner} key=${other.signer.subject} ...${other} />`)}
    ${visit.legal_holds.map((hold) => html`<${HoldNote} hold=${hold} record=${visit} subject=${titleOf(visit)} />`)}
    ${cautions.filter(Boolean).map((words) => html`<${Note}>${words}<//>`)}
    ${facts.filter(Boolean).map((words) => html`<${Note} tone="info">${words}<//>`)}`;
}

export function VisitFacts({ visit }) {
  const { request, signature } = visit;
  const enrolled = signature && t("Enrolled {day} by {name}", { day: dayOf(signature.enrolled_utc), name: signature.enrolled_by });
  const rows = [
    [t("What they sign for"), request.text && html`<span class="asked">${request.text}</span>`],
    [t("Signers"), request.signers && turnsOf(visit).map((turn) => html`<div>${turn}</div>`)],
    [t("Asked"), parts(when(request.created_at), visit.till)],
    [t("Reference number"), request.reference],
    [t("Signature"), signature && parts(labelOf(signature.label), enrolled)],
    [t("Decided by"), visit.decided_by && parts(visit.decided_by, request.finished_at && when(request.finished_at))],
    [t("Supervisor"), visit.supervisor],
    [t("Reason"), visit.staff_reason],
  ];
  return html`<${Facts} rows=${rows} />`;
}

export function VisitFiles({ visit, open }) {
  const { request } = visit;
  const action = useAction();
  const file = (words, name) => {
    const onClick = action.run(() => save(`${request.id.slice(0, 8)}-${name}`, `visits/${request.id}/${name}`));
    return html`<${Button} onClick=${onClick}>${icon("save")}${words}<//>`;
  };
  const link = (words, id) => id && html`<${Button} onClick=${() => open(id)}>${words}<//>`;
  const buttons = [
    request.receipt && file(t("Receipt"), "receipt.jws"),
    request.has_document && file(t("Signed PDF"), "document.pdf"),
    request.outcome && file(t("Dispute page"), "dispute.html"),
    request.outcome && mayAct() && !visit.legal_holds.length &&
      html`<${Button} onClick=${() => holdVisit(visit)}>${t("Place a legal hold")}<//>`,
    link(t("The later approval"), visit.overturned_as),
    link(t("The earlier outcome"), request.follows),
    request.outcome && link(t("The whole request"), request.part_of),
    ...(request.signers ?? []).map((turn, at) => turn.signer && link(t("Signer {number}", { number: at + 1 }), turn.id)),
  ].filter(Boolean);
  return buttons.length > 0 && html`
    <div class="buttons files" aria-busy=${action.isBusy}>${buttons}<${ProblemLine} problem=${action.problem} /></div>`;
}
