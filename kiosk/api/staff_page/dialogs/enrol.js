// Enrolling a customer, or changing which signatures are accepted as theirs.

import { t } from "../core/texts.js";
import { askOnce } from "../parts/asking.js";
import { Dialog, confirmFirst, evenIfClosed, openDialog } from "../parts/dialogs.js";
import { Button, Field, Form, ProblemLine, formOf, required, typedCount, useAction } from "../parts/forms.js";
import { Note, html } from "../parts/html.js";
import { nameOf, suspensionOf } from "../parts/wording.js";

const MOST_DAYS = 3650;

export const enrolCustomer = () => openDialog(Enrol);

function Enrol({ dialog }) {
  const [form, action] = [formOf(dialog.draft, { signer: "", name: "" }), useAction()];
  const title = t("Enrol a customer");
  const ask = action.run(() => evenIfClosed(dialog, null, title, async () => {
    await askOnce("enrol", "enrolments", { signer: required(form.text("signer"), "no-id"), name: form.text("name") });
    dialog.close();
  }));
  return html`
    <${Dialog} id="enrol" dialog=${dialog} title=${title}>
      <${Form} action=${action} onSubmit=${ask} class="dialog-body">
        <p class="quiet">${t("Check their identity first. The terminal then asks for their consent and their samples.")}</p>
        <${Field} label=${t("Customer ID")} autofocus ...${form.field("signer")} />
        <${Field} label=${t("Name")} ...${form.field("name")} />
        <${ProblemLine} problem=${action.problem} />
        <div class="buttons end">
          <${Button} onClick=${dialog.close}>${t("Back")}<//>
          <button class="main">${t("Start the enrolment")}</button>
        </div>
      <//>
    <//>`;
}

// A mistyped id would hand over someone's account, so these two start only from the signer's own page.
function changeSignatures(signer, { title, consequence, more, details, ...how }) {
  const who = { signer: signer.id, subject: signer.subject };
  confirmFirst(signer, {
    title,
    subject: nameOf(signer),
    content: (form) => html`
      <p>${consequence} ${t("Check their identity first.")}</p>
      ${signer.suspension && html`<${Note}>${suspensionOf(signer.suspension)}<//>`}
      ${more?.(form)}`,
    act: (form) => askOnce("enrol", "enrolments", { ...who, ...details(form) }, { title, subject: nameOf(signer), record: signer }),
    ...how,
  });
}

export const replaceSignatures = (signer) =>
  changeSignatures(signer, {
    title: t("Replace signatures"),
    consequence: t("Their signatures will stop being accepted, and whoever signs now will be accepted as them."),
    details: () => ({ mode: "replace" }),
    verb: t("Replace"),
    tone: "bad",
  });

export const addSignature = (signer) =>
  changeSignatures(signer, {
    title: t("Add a signature"),
    consequence: t("Whoever signs now will be accepted as them too."),
    fields: { label: "", days: "" },
    more: (form) => html`
      <div class="pair">
        <${Field} label=${t("Label")} placeholder=${t("Such as initials")} ...${form.field("label")} />
        <${Field} label=${t("Days it lasts")} inputmode="numeric" placeholder=${t("No limit")} ...${form.field("days")} />
      </div>`,
    details: (form) => ({
      mode: "add",
      label: required(form.text("label"), "no-label"),
      valid_days: typedCount(form.text("days"), MOST_DAYS, "bad-days"),
    }),
    verb: t("Add"),
  });
