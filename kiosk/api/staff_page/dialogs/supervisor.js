// A supervisor's PIN at a teller's desk. It covers the one call that it was asked for, and is not kept.

import { post } from "../core/calls.js";
import { t } from "../core/texts.js";
import { Dialog, openDialog } from "../parts/dialogs.js";
import { Button, Field, Form, ProblemLine, formOf, useAction } from "../parts/forms.js";
import { Facts, Note, html } from "../parts/html.js";
import { PinField, takeNameAndPin } from "../parts/pin.js";
import { useLayoutEffect, useRef } from "../vendor/hooks.js";

// After these, another name or PIN can be tried.
const ABOUT_THE_SUPERVISOR = ["wrong-pin", "locked", "not-supervisor"];

export function causesInWords(causes) {
  const words = {
    amount: t("The amount is above a teller's limit."),
    "unknown-amount": t("What it is worth is not known."),
    attorney: t("A teller named this attorney: check the mandate."),
    rejected: t("A signature was clearly rejected."),
    overturn: t("It overturns an outcome."),
    suspended: t("The signer is suspended."),
    locked: t("The signer is locked after failed tries."),
    learn: t("The signature would become a reference."),
    "change-signature": t("It changes which signatures are accepted."),
  };
  return causes.map((cause) => words[cause]).filter(Boolean).join(" ");
}

// Calls `send`. If that needs a supervisor, shows them `about`, and calls it again with their headers.
export async function supervised(send, about) {
  try {
    return await send({});
  } catch (refusal) {
    if (refusal.code !== "supervisor-needed") throw refusal;
    return new Promise((resolve, reject) =>
      openDialog(Supervisor, { ...about, send, refusal, resolve, reject, endsWithSession: true }));
  }
}

export const postSupervised = (path, body, about, headers) =>
  supervised((supervisor) => post(path, body, { ...headers, ...supervisor }), about);

function Supervisor({ dialog, title, subject, record, name, reason, send, refusal, resolve, reject }) {
  const [form, action] = [formOf(dialog.draft, { operator: "", pin: "" }), useAction()];
  const isSending = useRef(false);
  // Closing it calls nothing off that is already on its way.
  useLayoutEffect(() => () => isSending.current || reject(refusal), []);
  const allow = action.run(async () => {
    const { operator, pin } = takeNameAndPin(form);
    isSending.current = true;
    try {
      resolve(await send({ "Supervisor-Name": encodeURIComponent(operator), "Supervisor-Pin": encodeURIComponent(pin) }));
    } catch (error) {
      if (dialog.isOpen() && ABOUT_THE_SUPERVISOR.includes(error.code)) throw error;
      reject(error);
    } finally {
      isSending.current = false;
    }
    dialog.close();
  });
  const causes = causesInWords(refusal.causes);
  return html`
    <${Dialog} id="supervisor" dialog=${dialog} record=${record} title=${t("A supervisor must allow this")}>
      <${Form} action=${action} onSubmit=${allow} class="dialog-body">
        <p class="subject">${subject}</p>
        <${Facts} rows=${[[t("Action"), title], [t("Name"), name], [t("Reason"), reason]]} />
        ${causes && html`<${Note}>${causes}<//>`}
        <div class="pair">
          <${Field} label=${t("Supervisor's name")} autofocus ...${form.field("operator")} />
          <${PinField} label=${t("Supervisor's PIN")} form=${form} />
        </div>
        <small class="quiet">${t("Both names are recorded.")}</small>
        <${ProblemLine} problem=${action.problem} />
        <div class="buttons end">
          <${Button} onClick=${dialog.close}>${t("Back")}<//>
          <button class="main">${t("Allow")}</button>
        </div>
      <//>
    <//>`;
}
