// A change that staff confirm, give a reason for, and may need a supervisor for.

import { t } from "../core/texts.js";
import { confirmFirst } from "../parts/dialogs.js";
import { Field, Tick, required } from "../parts/forms.js";
import { html } from "../parts/html.js";
import { postSupervised } from "./supervisor.js";

// `reason` is "optional", "needed" or null. What `isForGood` cannot be undone, and takes a tick.
// `more` draws further fields, and `body` gets the form. `done` gets the answer.
export function confirmChange(record, { path, body, consequence, reason = "optional", isForGood, more, fields, done, ...how }) {
  const content = (form) => html`
    <p>${consequence}</p>
    ${more?.(form)}
    ${reason && html`<${Field} label=${t("Reason, for the log")} maxlength="1000" ...${form.field("reason")} />`}
    ${isForGood && html`<${Tick} label=${t("I understand that this cannot be undone")} ...${form.tick("isSure")} />`}`;
  async function act(form) {
    const given = { ...(await body(form)), ...(reason && { reason: form.text("reason") }) };
    required(reason !== "needed" || given.reason, "no-reason");
    required(!isForGood || form.values.isSure, "tick-sure");
    const answer = await postSupervised(path, given, { title: how.title, subject: how.subject, record, name: given.name, reason: given.reason });
    done?.(answer);
  }
  confirmFirst(record, { verb: how.title, ...how, fields: { reason: "", isSure: false, ...fields }, content, act });
}
