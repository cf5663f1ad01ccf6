// Messages above the page, for what staff must hear of after its dialog has closed.

import { useWatch } from "../core/news.js";
import { state, update } from "../core/state.js";
import { t } from "../core/texts.js";
import { Button } from "./forms.js";
import { html } from "./html.js";

const MAX_NOTICES = 5;
const GOOD_NEWS_MS = 12_000;

let made = 0;

const dismiss = (notice) => update({ notices: state.notices.filter((one) => one !== notice) });

// Good news goes by itself. The rest stays until it is dismissed, or its visit or signer is erased.
export function notify({ record, title, words, tone = "good" }) {
  const notice = { key: ++made, record, title, words, tone };
  update({ notices: [notice, ...state.notices].slice(0, MAX_NOTICES) });
  if (tone === "good") setTimeout(() => dismiss(notice), GOOD_NEWS_MS);
}

function Notice({ notice }) {
  useWatch(notice.record, { onErased: () => dismiss(notice) });
  return html`
    <li class="note ${notice.tone}">
      <span>${notice.title && html`<strong>${notice.title}</strong> — `}${notice.words}</span>
      <${Button} tone="plain" onClick=${() => dismiss(notice)}>${t("Dismiss")}<//>
    </li>`;
}

export const Notices = () => html`
  <ul id="notices" aria-live="polite">
    ${state.notices.map((notice) => html`<${Notice} key=${notice.key} notice=${notice} />`)}
  </ul>`;
