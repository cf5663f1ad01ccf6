// A score on a scale, with the two thresholds that divide it.

import { number } from "../core/formats.js";
import { t } from "../core/texts.js";
import { html } from "./html.js";
import { verdicts } from "./wording.js";

export function Gauge({ score, reject_below, accept_from, low, high }) {
  const share = (value) => `${(100 * (value - low)) / (high - low)}%`;
  const [shown, lower, upper] = [score, reject_below, accept_from].map((value) => number(value, 1));
  const label = t("Score {score}. No match below {lower}, and a match from {upper}.", { score: shown, lower, upper });
  const { reject, refer, accept } = verdicts();
  return html`
    <div class="gauge" role="img" aria-label=${label}>
      <div class="scale">
        <span class="zone bad" style=${{ width: share(reject_below) }} />
        <span class="zone caution" style=${{ width: share(low + accept_from - reject_below) }} />
        <span class="zone good" />
        <span class="needle" style=${{ left: share(score) }}>${shown}</span>
        <span class="threshold lower" style=${{ left: share(reject_below) }}>${lower}</span>
        <span class="threshold" style=${{ left: share(accept_from) }}>${upper}</span>
      </div>
      <div class="legend">${[reject, refer, accept].map(([words, tone]) => html`<span class=${tone}>${words}</span>`)}</div>
    </div>`;
}
