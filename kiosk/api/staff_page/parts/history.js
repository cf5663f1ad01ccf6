// All that has happened to a signer, newest first.

import { lookUp } from "../core/calls.js";
import { money, when } from "../core/formats.js";
import { t } from "../core/texts.js";
import { reviewById } from "../dialogs/review.js";
import { useState } from "../vendor/hooks.js";
import { Button, ProblemLine, useLoaded } from "./forms.js";
import { Card, badge, html, parts } from "./html.js";
import { labelOf, outcomes } from "./wording.js";

const kinds = () => ({
  enrolled: t("Enrolled"),
  "signature-added": t("Signature added"),
  "signatures-replaced": t("Signatures replaced"),
  "signature-removed": t("Signature removed"),
  learned: t("Reference learned"),
  "reference-removed": t("Reference removed"),
  visit: t("Visit"),
  suspended: t("Suspended"),
  resumed: t("Resumed"),
  locked: t("Locked"),
  unlocked: t("Unlocked"),
  renamed: t("Renamed"),
  "cannot-sign": t("Goes straight to staff"),
  "can-sign": t("Signs again"),
  exported: t("Data exported"),
  "dispute-page": t("Dispute page"),
  "biometrics-withdrawn": t("Biometrics withdrawn"),
  "legal-hold-placed": t("Legal hold"),
  "legal-hold-lifted": t("Legal hold lifted"),
});

const Event = ({ event }) => html`
  <li>
    <div class="who">
      <strong>${parts(kinds()[event.kind] ?? t("Other change"), event.kind === "renamed" && event.name, event.label && labelOf(event.label))}</strong>
      <small>${parts(when(event.utc), event.by, event.supervisor, outcomes()[event.reason]?.[0] ?? event.reason)}</small>
    </div>
    <bdi class="amount">${money(event)}</bdi>
    ${event.outcome && badge(outcomes()[event.outcome])}
    ${event.visit && html`<${Button} onClick=${() => reviewById(event.visit)}>${t("View")}<//>`}
  </li>`;

// One page of events, and then the next, once it is asked for.
function Events({ details, before }) {
  const { id: signer, subject } = details.record;
  const { answer, problem } = useLoaded(() => lookUp("signer/history", { signer, subject, before }), [details, before]);
  const [wantsMore, setWantsMore] = useState(false);
  return html`
    <${ProblemLine} problem=${problem} />
    <ul class="rows">${answer?.events.map((event) => html`<${Event} event=${event} />`)}</ul>
    ${answer?.before && (wantsMore
      ? html`<${Events} details=${details} before=${answer.before} />`
      : html`<div class="buttons paging"><${Button} onClick=${() => setWantsMore(true)}>${t("Older")}<//></div>`)}`;
}

export const History = ({ details }) => html`<${Card} id="history" title=${t("History")}><${Events} details=${details} /><//>`;
