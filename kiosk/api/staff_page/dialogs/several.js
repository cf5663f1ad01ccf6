// Asking several people to sign, with or without a PDF.

import { postPdf } from "../core/calls.js";
import { t } from "../core/texts.js";
import { AmountFields, amountIn } from "../parts/ask_form.js";
import { askOnce } from "../parts/asking.js";
import { Dialog, evenIfClosed, openDialog } from "../parts/dialogs.js";
import { Button, Field, Form, ProblemLine, formOf, required, typedCount, useAction } from "../parts/forms.js";
import { html } from "../parts/html.js";

const BOX = /^\d+(?:[\s,]+\d+(?:\.\d+)?){4}$/;

export const askSeveral = () => openDialog(Several);

function placeOf(words, fields) {
  if (fields.some(({ name }) => name === words)) return { field: words };
  if (!BOX.test(words)) return { text: words };
  const [page, ...box_mm] = words.split(/[\s,]+/).map(Number);
  return { page, box_mm };
}

const partyForm = (draft) => formOf(draft, { signer: "", on_behalf_of: "", places: "" });

const typedPlaces = (form) => form.text("places").split(";").map((words) => words.trim()).filter(Boolean);

function partyIn(form, pdf) {
  const named = typedPlaces(form);
  required(!pdf || named.length, "no-place");
  return {
    signer: required(form.text("signer"), "no-id"),
    on_behalf_of: form.text("on_behalf_of") || null,
    places: pdf ? named.map((words) => placeOf(words, pdf.fields)) : [],
  };
}

function requestIn(form) {
  const { pdf, parties } = form.values;
  const filledIn = parties.map(partyForm).filter(({ values }) => Object.values(values).join("").trim());
  const signers = filledIn.map((party) => partyIn(party, pdf));
  required(signers.length, "no-id");
  const need = typedCount(form.text("need"), signers.length, "bad-need");
  const people = signers.map((one) => one.on_behalf_of ?? one.signer);
  required(need === 1 || new Set(people).size === people.length, "listed-twice");
  return { signers, need, ...amountIn(form), text: form.text("text") || null, document: pdf?.id };
}

const Party = ({ form, number, hasPdf }) => html`
  <fieldset>
    <legend>${t("Signer {number}", { number })}</legend>
    <div class="pair">
      <${Field} label=${t("Customer ID")} ...${form.field("signer")} />
      <${Field} label=${t("On behalf of")} placeholder=${t("Only for an attorney")} ...${form.field("on_behalf_of")} />
    </div>
    ${hasPdf && html`<${Field} label=${t("Where in the PDF")} list="pdf-fields" maxlength="2000" ...${form.field("places")} />`}
  </fieldset>`;

const PdfSummary = ({ pdf }) => html`
  <p class="subject"><bdi>${pdf.name}</bdi> · ${t("Pages: {count}", { count: pdf.pages })}</p>
  <p class="quiet">${t("A place is a field's name, a tag in the text, or five numbers: page, left, top, width and height in mm. Put ; between several places.")}</p>
  <datalist id="pdf-fields">${pdf.fields.filter((one) => !one.signed).map(({ name }) => html`<option value=${name} />`)}</datalist>`;

function Several({ dialog }) {
  const form = formOf(dialog.draft, { pdf: null, hasFile: false, parties: [{}, {}], need: "", text: "", amount: "", currency: "" });
  const [upload, action] = [useAction(), useAction()];
  const { pdf, hasFile, parties } = form.values;
  const title = t("Several signers, or a PDF");
  const sendPdf = upload.run(async ({ target: { files: [file] } }) => {
    form.set({ pdf: null, hasFile: Boolean(file) });
    if (file) form.set({ pdf: { ...(await postPdf("documents", file)), name: file.name } });
  });
  const ask = action.run(() => evenIfClosed(dialog, null, title, async () => {
    // A PDF that was refused must not leave a request with no document.
    required(pdf || !hasFile, "pdf-not-ready");
    const typed = parties.map(partyForm).flatMap(typedPlaces);
    await askOnce("joint", "visits", requestIn(form)).catch((problem) => {
      throw Object.assign(problem, { typed: typed[problem.place] });
    });
    dialog.close();
  }));
  return html`
    <${Dialog} id="several" kind="medium" dialog=${dialog} title=${title}>
      <${Form} action=${action} onSubmit=${ask} class="dialog-body">
        <${Field} label=${t("PDF to sign, if any")} type="file" accept="application/pdf,.pdf" autofocus
          onClick=${(event) => upload.isBusy && event.preventDefault()} onChange=${sendPdf} />
        ${upload.isBusy && html`<p class="quiet" role="status">${t("Loading…")}</p>`}
        <${ProblemLine} problem=${upload.problem} />
        ${pdf && html`<${PdfSummary} pdf=${pdf} />`}
        ${parties.map((draft, at) => html`<${Party} form=${partyForm(draft)} number=${at + 1} hasPdf=${Boolean(pdf)} />`)}
        <div><${Button} onClick=${() => form.set({ parties: [...parties, {}] })}>${t("Add a signer")}<//></div>
        <div class="pair">
          <${Field} label=${t("How many must sign")} inputmode="numeric" placeholder=${t("All")} ...${form.field("need")} />
          <${Field} label=${t("What they sign for")} maxlength="20000" ...${form.field("text")} />
        </div>
        <${AmountFields} form=${form} />
        <${ProblemLine} problem=${action.problem} />
        <div class="buttons end">
          <${Button} onClick=${dialog.close}>${t("Back")}<//>
          <button class="main">${t("Ask them to sign")}</button>
        </div>
      <//>
    <//>`;
}
