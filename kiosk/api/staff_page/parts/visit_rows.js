// A list of visits, each with what can be done to it.

import { money, when } from "../core/formats.js";
import { mayAct } from "../core/state.js";
import { t, translated } from "../core/texts.js";
import { cancelVisit } from "../dialogs/cancel.js";
import { review } from "../dialogs/review.js";
import { Button } from "./forms.js";
import { Note, html } from "./html.js";
import { badgesOf, detailsOf, needsStaff, othersOf, whoOf, whyWaiting } from "./wording.js";

// `terminal` is the name of the one where it happened, if that is another.
export function VisitRow({ visit, terminal }) {
  const { request } = visit;
  const isMine = mayAct() && !terminal;
  const mayDecide = isMine && needsStaff(visit);
  const described = { "aria-describedby": `who-${request.id}` };
  return html`
    <li class=${needsStaff(visit) ? "waiting" : ""}>
      <div class="who">
        <strong id="who-${request.id}">${whoOf(visit)}</strong>
        <small>${detailsOf(visit, when(request.finished_at ?? request.created_at), terminal)}</small>
        ${whyWaiting(visit) && html`<small class="why">${whyWaiting(visit)}</small>`}
      </div>
      <bdi class="amount">${money(request)}</bdi>
      ${badgesOf(visit)}
      <div class="buttons">
        ${isMine && !request.outcome &&
          html`<${Button} tone="plain" ...${described} onClick=${() => cancelVisit(visit)}>${t("Cancel")}<//>`}
        <${Button} tone=${mayDecide ? "main" : ""} ...${described} onClick=${() => review(visit)}>
          ${mayDecide ? t("Decide") : t("View")}
        <//>
      </div>
      ${othersOf(visit).map(({ words }) => html`<${Note}>${words}<//>`)}
      ${visit.cautions.map((caution) => html`<${Note}>${translated(caution)}<//>`)}
    </li>`;
}

export const VisitRows = ({ visits }) => html`
  <ul class="rows">${visits.map((visit) => html`<${VisitRow} key=${visit.request.id} visit=${visit} />`)}</ul>`;
