// An operator's name and PIN, as they are given to sign in or to allow something.

import { Field, required } from "./forms.js";
import { html } from "./html.js";

export const PinField = ({ form, label }) =>
  html`<${Field} label=${label} type="password" inputmode="numeric" autocomplete="one-time-code" ...${form.field("pin")} />`;

// Takes the PIN out of the form, so that it never stays on the page.
export function takeNameAndPin(form) {
  const given = { operator: form.text("operator"), pin: form.text("pin") };
  required(given.operator && given.pin, "no-name-or-pin");
  form.set({ pin: "" });
  return given;
}
