// Legal holds, which keep erasure and retention off a signer or a visit.

import { mayAct } from "../core/state.js";
import { t } from "../core/texts.js";
import { Button } from "../parts/forms.js";
import { Note, html, parts } from "../parts/html.js";
import { byWhom, nameOf, titleOf } from "../parts/wording.js";
import { confirmChange } from "./changes.js";

const place = (record, subject, body) =>
  confirmChange(record, {
    title: t("Place a legal hold"),
    subject,
    consequence: t("Nothing of this can be erased, or deleted for its age, until a supervisor lifts the hold."),
    reason: "needed",
    path: "legal-holds",
    body: () => body,
  });

export const holdVisit = (visit) => place(visit, titleOf(visit), { visit: visit.request.id });

export const holdSigner = (signer) => place(signer, nameOf(signer), { signer: signer.id, subject: signer.subject });

export function HoldNote({ hold, record, subject }) {
  const words = parts(hold.visit ? t("Legal hold on one visit") : t("Legal hold on the signer"), hold.reason, byWhom(hold));
  const lift = () =>
    confirmChange(record, {
      title: t("Lift the hold"),
      subject,
      consequence: t("What it covers can then be erased, or deleted for its age."),
      more: () => html`<${Note} tone="info">${words}<//>`,
      path: `legal-holds/${hold.id}/lift`,
      body: () => ({}),
    });
  return html`
    <${Note} tone="info spread">
      <span>${words}</span>${mayAct() && html`<${Button} onClick=${lift}>${t("Lift the hold")}<//>`}
    <//>`;
}
