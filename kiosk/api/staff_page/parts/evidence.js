// What a review shows of the signature: each try beside the references, what was measured, and whose it should be.

import { get } from "../core/calls.js";
import { dayOf, number } from "../core/formats.js";
import { t } from "../core/texts.js";
import { useState } from "../vendor/hooks.js";
import { Comparison } from "./comparison.js";
import { Button, ProblemLine, useAction } from "./forms.js";
import { Gauge } from "./gauge.js";
import { Facts, Note, badge, html, parts } from "./html.js";
import { cautionOf, standingOf, verdicts } from "./wording.js";

export const explanationOf = (id, number) => get(`visits/${id}/explanation${number ? `?try=${number}` : ""}`);

export function Evidence({ review, isStale, leave, children }) {
  const { tries, signer } = review.explanation;
  const [shown, setShown] = useState(review.explanation.shown);
  const action = useAction();
  const show = (number) => action.run(async () => setShown((await explanationOf(review.visit.request.id, number)).shown));
  const isDeciding = shown?.number === review.explanation.shown?.number;
  return html`
    <div class="evidence ${isStale ? "stale" : ""}">
      ${(shown?.attempt || review.attempt) && html`
        <div class="pictures">
          ${shown?.attempt
            ? html`<${Comparison} key=${shown.number} ...${shown} />`
            : html`<figure><figcaption>${t("This signature")}</figcaption><img class="paper" src=${review.attempt} alt="" /></figure>`}
          ${review.preview && html`
            <figure>
              <figcaption>${t("The original, and what was found in it")}</figcaption>
              <img class="original" src=${review.preview} alt=${t("The original, and what was found in it")} />
            </figure>`}
        </div>`}
      <div class="findings">
        ${tries.length > 1 && html`<${Tries} tries=${tries} shown=${shown} show=${show} />`}
        <${ProblemLine} problem=${action.problem} />
        ${!isDeciding && html`<${Note} tone="info">${t("The decision does not rest on this try.")}<//>`}
        ${shown && html`
          <h3 class="headline ${verdicts()[shown.verdict][1]}">${shown.headline}</h3>
          ${shown.gauge && html`<${Gauge} ...${shown.gauge} />`}
          <ul class="sentences">${shown.sentences.map((sentence) => html`<li>${sentence}</li>`)}</ul>`}
        ${signer && html`<${Standing} signer=${signer} leave=${leave} />`}
        ${children}
        ${shown && html`<${Scores} shown=${shown} blobs=${isDeciding && review.blobs} />`}
      </div>
    </div>`;
}

const Tries = ({ tries, shown, show }) => html`
  <div class="choices" role="group" aria-label=${t("Tries")}>
    ${tries.map(({ number, verdict }) => html`
      <${Button} aria-pressed=${number === shown?.number} onClick=${show(number)}>
        ${t("Try {number}", { number })} ${badge(verdicts()[verdict])}
      <//>`)}
  </div>`;

const Standing = ({ signer, leave }) => html`
  <div class="standing">
    ${badge(standingOf(signer))}
    <span>${parts(
      t("Enrolled {day}", { day: dayOf(signer.enrolled_at) }),
      t("Failed tries: {count}", { count: signer.failures }),
    )}</span>
    <a href="#signers/${signer.subject}" onClick=${leave}>${t("Signer's page")}</a>
  </div>
  ${signer.cautions.map((caution) => html`<${Note}>${cautionOf(caution, signer.signatures)}<//>`)}`;

const Scores = ({ shown, blobs }) => html`
  <details class="scores">
    <summary>${t("The experts' scores")}</summary>
    <p class="quiet">${t("Higher is more likely genuine.")}</p>
    <${Facts} rows=${Object.entries(shown.experts).map(([name, score]) => [name, number(score, 2)])} />
    ${blobs && html`<img src=${blobs} alt=${t("The image that the experts saw")} />`}
  </details>`;
