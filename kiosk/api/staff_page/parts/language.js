// Choosing the page's language.

import { update } from "../core/state.js";
import { LANGUAGES, language, loadTexts, t } from "../core/texts.js";
import { html } from "./html.js";

// If the terminal does not answer, the choice goes back to the language in use.
const choose = ({ target }) => loadTexts(target.value).catch(() => {}).then(() => update());

export const LanguageChoice = () => html`
  <select id="language" aria-label=${t("Language")} value=${language} onChange=${choose}>
    ${Object.entries(LANGUAGES).map(([code, name]) => html`<option value=${code} lang=${code}>${name}</option>`)}
  </select>`;
