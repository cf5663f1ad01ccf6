// A signature beside or over its references, all at one scale, and replayed in the whole time that each took.

import { t } from "../core/texts.js";
import { useRef, useState } from "../vendor/hooks.js";
import { Button } from "./forms.js";
import { html, icon } from "./html.js";

const Strokes = ({ drawing, kind }) => html`
  <g class=${kind}>
    ${drawing.strokes.map(({ points, start_ms, duration_ms }) =>
      html`<path d="M${points[0]} L${points.join(" ")}" pathLength="1" data-start=${start_ms} data-duration=${duration_ms} />`)}
  </g>`;

function replay(panel) {
  // A round cap shows even on a dash of no length, so a stroke is hidden until its start.
  for (const path of panel.querySelectorAll("path[data-start]")) {
    const [delay, duration] = [Number(path.dataset.start), Number(path.dataset.duration)];
    for (const earlier of path.getAnimations()) earlier.cancel();
    path.animate({ opacity: [0, 0] }, delay);
    path.animate({ strokeDasharray: ["1 2", "1 2"], strokeDashoffset: [1, 0] }, { delay, duration });
  }
}

export function Comparison({ view_box, attempt, references }) {
  const [isOver, setOver] = useState(false);
  const [chosen, choose] = useState(0);
  const panel = useRef(null);
  const paper = (label, ...drawings) => html`
    <svg class="paper" viewBox=${view_box.join(" ")} role="img" aria-label=${label}>${drawings}</svg>`;
  const own = html`<${Strokes} drawing=${attempt} kind="attempt" />`;
  const onFile = references[chosen] && html`<${Strokes} key=${chosen} drawing=${references[chosen]} kind="reference" />`;
  const named = (at) => t("Reference {number}", { number: at + 1 });
  const [ownKey, fileKey] = [
    html`<span class="key attempt">${t("This signature")}</span>`,
    html`<span class="key reference">${t("On file")}</span>`,
  ];
  return html`
    <div class="tools">
      ${onFile && html`
        <div class="choices" role="group" aria-label=${t("Compare")}>
          <${Button} aria-pressed=${!isOver} onClick=${() => setOver(false)}>${t("Side by side")}<//>
          <${Button} aria-pressed=${isOver} onClick=${() => setOver(true)}>${t("Overlaid")}<//>
        </div>`}
      ${attempt.duration_ms !== null && html`
        <${Button} title=${t("The order and the whole time are as written, at an even pace.")} onClick=${() => replay(panel.current)}>${icon("play")}${t("Replay")}<//>`}
    </div>
    <div class="papers" ref=${panel}>
      ${isOver
        ? html`<figure><figcaption>${ownKey}${fileKey}</figcaption>${paper(t("Overlaid"), onFile, own)}</figure>`
        : html`
          <figure><figcaption>${ownKey}</figcaption>${paper(t("This signature"), own)}</figure>
          ${onFile && html`<figure><figcaption>${fileKey}</figcaption>${paper(t("On file"), onFile)}</figure>`}`}
    </div>
    <div class="references" role="group" aria-label=${t("On file")}>
      ${references.map((drawing, at) => html`
        <${Button} aria-pressed=${at === chosen} onClick=${() => choose(at)}>
          ${paper(named(at), html`<${Strokes} drawing=${drawing} kind="reference" />`)}
          ${drawing.learned && html`<small>${t("Learned")}</small>`}
        <//>`)}
    </div>`;
}
