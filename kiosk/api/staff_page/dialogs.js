// Dialogs. Each is made for one visit or signer and removed when it closes, so that a slow answer
// can never reach another customer's dialog.

import { notify } from "./notices.js";
import { action, byId, filledIn, make } from "./page.js";
import { access } from "./terminal.js";
import { watch } from "./watch.js";

export function openDialog(template, record, title) {
  const dialog = byId(template).content.firstElementChild.cloneNode(true);
  dialog.querySelector("h2").append(...title);
  dialog.querySelector(".close").onclick = () => closeDialog(dialog);
  dialog.onclose = () => dialog.remove();
  // Enter in a text box decides nothing.
  dialog.onsubmit = (event) => event.preventDefault();
  document.body.append(dialog);
  dialog.showModal();
  watch(dialog, record);
  return dialog;
}

// The browser's own `close` event comes later, and a name must not stay until then.
export function closeDialog(dialog) {
  dialog.close();
  dialog.remove();
}

export const closeDialogs = () => document.querySelectorAll("dialog").forEach(closeDialog);

// Adds a button to the dialog's form. If `work` fails after the dialog was closed, a notice says so.
export function addButton(dialog, record, label, className, work) {
  const onclick = action(async () => {
    const session = access.session;
    try {
      await work();
    } catch (error) {
      // After signing out, a notice would put the name back on the page.
      if (dialog.open || access.session !== session) throw error;
      notify(record, ...dialog.querySelector("h2").childNodes, ` — “${label}” failed: ${error.message}`);
    }
  });
  const added = make("button", { type: "button", className, onclick }, label);
  dialog.querySelector("form .buttons").append(added);
}

// Asks before `act` is done to a record. `act` gets the values of any fields in `content`.
export function confirmFirst(record, { title, content, verb, tone, act }) {
  const dialog = openDialog("confirm-template", record, title);
  const form = dialog.querySelector("form");
  form.prepend(...content.filter(Boolean));
  addButton(dialog, record, verb, tone, async () => {
    if (!form.reportValidity()) return;
    await act(filledIn(form));
    closeDialog(dialog);
  });
  return dialog;
}
