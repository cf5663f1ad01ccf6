// Linking this browser to the terminal, once, and signing in.

import { access } from "../core/calls.js";
import { signIn } from "../core/session.js";
import { state, update } from "../core/state.js";
import { t } from "../core/texts.js";
import { Field, Form, ProblemLine, formOf, pageDraft, required, useAction } from "../parts/forms.js";
import { html, icon } from "../parts/html.js";
import { LanguageChoice } from "../parts/language.js";
import { PinField, takeNameAndPin } from "../parts/pin.js";

const focus = (form) => form?.querySelector("input").focus();

export function SignIn() {
  document.title = t("Signature desk");
  return html`
    <main class="entrance">
      <div class="brand">${icon("pen")}<strong>${t("Signature desk")}</strong></div>
      ${access.token ? html`<${OperatorForm} />` : html`<${LinkForm} />`}
      <${LanguageChoice} />
    </main>`;
}

function LinkForm() {
  const [form, action] = [formOf(pageDraft("link"), { token: "" }), useAction()];
  const link = action.run(() => {
    required(/^[!-~]+$/.test(form.text("token")), "bad-token");
    access.token = form.text("token");
    update({ drafts: {}, whySignedOut: null });
  });
  return html`
    <${Form} id="link" class="card" action=${action} onSubmit=${link} ref=${focus}>
      <h1>${t("Link this browser")}</h1>
      <p class="quiet">${t("Ask the terminal's owner for a staff link. Open it here, or paste its token.")}</p>
      <${Field} label=${t("Staff token")} ...${form.field("token")} />
      <${ProblemLine} problem=${action.problem ?? state.whySignedOut} />
      <button class="main wide">${t("Link")}</button>
    <//>`;
}

function OperatorForm() {
  const [form, action] = [formOf(pageDraft("sign-in"), { operator: "", pin: "" }), useAction()];
  const submit = action.run(() => {
    update({ whySignedOut: null });
    return signIn(takeNameAndPin(form));
  });
  return html`
    <${Form} id="sign-in" class="card" action=${action} onSubmit=${submit} ref=${focus}>
      <h1>${t("Sign in")}</h1>
      <${Field} label=${t("Your name")} ...${form.field("operator")} />
      <${PinField} label=${t("PIN")} form=${form} />
      <${ProblemLine} problem=${action.problem ?? state.whySignedOut} />
      <button class="main wide">${t("Sign in")}</button>
    <//>`;
}
