// Asking one customer for a signature.

import { number, typedAmount } from "../core/formats.js";
import { t } from "../core/texts.js";
import { askOnce } from "./asking.js";
import { Field, Form, ProblemLine, Tick, formOf, pageDraft, required, useAction } from "./forms.js";
import { html } from "./html.js";

export const askForm = () =>
  formOf(pageDraft("ask"), { signer: "", amount: "", currency: "", text: "", reference: "", allow_capture: false });

export const AmountFields = ({ form }) => html`
  <div class="pair wide-first">
    <${Field} label=${t("Amount")} inputmode="decimal" placeholder=${number(0, 2)} ...${form.field("amount")} />
    <${Field} label=${t("Currency")} class="capitals" ...${form.field("currency")} />
  </div>`;

export function amountIn(form) {
  const currency = form.text("currency").toUpperCase() || null;
  required(!currency || /^[A-Z]{3}$/.test(currency), "bad-currency");
  return { amount: form.text("amount") ? typedAmount(form.text("amount"), currency) : null, currency };
}

export function AskForm() {
  const [form, action] = [askForm(), useAction()];
  const ask = action.run(async () => {
    const typed = Object.fromEntries(["signer", "text", "reference"].map((name) => [name, form.text(name) || null]));
    await askOnce("visit", "visits", { ...typed, ...amountIn(form), allow_capture: form.values.allow_capture });
    form.reset();
  });
  return html`
    <${Form} action=${action} onSubmit=${ask}>
      <div class="pair">
        <${Field} label=${t("Customer ID")} ...${form.field("signer")} />
        <${Field} label=${t("Reference number")} ...${form.field("reference")} />
      </div>
      <${AmountFields} form=${form} />
      <${Field} label=${t("What they sign for")} maxlength="20000" ...${form.field("text")} />
      <${Tick} label=${t("If not enrolled, take the signature unchecked")} ...${form.tick("allow_capture")} />
      <${ProblemLine} problem=${action.problem} />
      <button class="main wide">${t("Ask for a signature")}</button>
      <small class="quiet">${t("With no ID, the terminal asks for it.")}</small>
    <//>`;
}
