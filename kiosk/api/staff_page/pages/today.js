// The page that a teller keeps open: who waits, what has just happened, and asking for a signature.

import { mayUsePad, state } from "../core/state.js";
import { t } from "../core/texts.js";
import { enrolCustomer } from "../dialogs/enrol.js";
import { askSeveral } from "../dialogs/several.js";
import { AskForm } from "../parts/ask_form.js";
import { Button } from "../parts/forms.js";
import { Card, Empty, PageTop, html } from "../parts/html.js";
import { VisitRows } from "../parts/visit_rows.js";
import { needsStaff } from "../parts/wording.js";

export function Today() {
  return html`
    <${PageTop} title=${t("Today")}>
      ${mayUsePad() && html`
        <${Button} onClick=${enrolCustomer}>${t("Enrol a customer")}<//>
        <${Button} onClick=${askSeveral}>${t("Several signers, or a PDF")}<//>`}
    <//>
    <div class="today ${mayUsePad() ? "with-form" : ""}">
      <${Card} id="open" title=${t("Now")}><div aria-live="polite">${state.desk && html`<${OpenVisits} ...${state.desk} />`}</div><//>
      ${mayUsePad() && html`<${Card} id="ask" title=${t("Start a visit")}><${AskForm} /><//>`}
      <${Card} id="recent" title=${t("Latest visits")} aside=${html`<a href="#visits">${t("All visits")}</a>`}>
        ${state.desk?.recent.length ? html`<${VisitRows} visits=${state.desk.recent} />` : html`<${Empty}>${t("None yet.")}<//>`}
      <//>
    </div>`;
}

function OpenVisits({ open, older_refers }) {
  if (!open.length) return html`<${Empty}>${t("Nobody is waiting.")}<//>`;
  return html`
    <${VisitRows} visits=${[...open.filter((visit) => !needsStaff(visit)), ...open.filter(needsStaff)]} />
    ${older_refers > 0 && html`<p id="older" class="quiet">${t("Older ones, which will show as you decide these: {count}", { count: older_refers })}</p>`}`;
}
