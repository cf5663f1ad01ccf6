// The review, in which staff look at one visit and decide it.
//
// What it shows never changes under the teller. If the visit does, the review says so and can no
// longer decide anything, until they ask to look again.

import { get } from "../core/calls.js";
import { useWatch } from "../core/news.js";
import { t } from "../core/texts.js";
import { Decision } from "../parts/decision.js";
import { Dialog, openDialog } from "../parts/dialogs.js";
import { Evidence, explanationOf } from "../parts/evidence.js";
import { Button, ProblemLine, useAction, useLoaded } from "../parts/forms.js";
import { Empty, Note, html } from "../parts/html.js";
import { VisitFacts, VisitFiles, VisitWarnings } from "../parts/visit_facts.js";
import { badgesOf, needsStaff, titleOf } from "../parts/wording.js";
import { useLayoutEffect, useState } from "../vendor/hooks.js";

export const review = (listed) => openDialog(Review, { id: listed.request.id, listed });

export const reviewById = (id) => openDialog(Review, { id });

// In this order, so that the pictures are never older than the version that a decision sends back.
async function load(id) {
  const answer = await get(`visits/${id}`);
  return { ...answer, explanation: await explanationOf(id) };
}

const hasChanged = (before, now) =>
  before.seen.version !== now.seen.version ||
  needsStaff(before) !== needsStaff(now) ||
  before.suspension?.utc !== now.suspension?.utc ||
  before.overturned_as !== now.overturned_as;

function Review({ dialog, id, listed }) {
  const { answer, problem } = useLoaded(() => load(id), [id]);
  const [news, setNews] = useState(null);
  const action = useAction();
  const visit = answer?.visit;
  const changed = news && hasChanged(visit, news) && news;
  // While busy, the change is most likely this teller's own decision.
  const onNews = (now) => !action.isBusy && setNews(now);
  useWatch(visit, { onNews, onErased: dialog.close });
  const open = (other) => {
    dialog.close();
    reviewById(other);
  };
  const latest = news ?? visit ?? listed;
  const top = html`${latest && badgesOf(latest)}<${Button} onClick=${dialog.close}>${t("Close")}<//>`;
  return html`
    <${Dialog} id="review" kind="large" dialog=${dialog} record=${listed} title=${latest ? titleOf(latest) : t("Loading…")} top=${top}>
      ${changed && html`<${ChangeWarning} shown=${visit} now=${changed} lookAgain=${() => open(id)} />`}
      <div class="dialog-body" role="group" aria-label=${t("Details")} tabindex="0">
        <${ProblemLine} problem=${problem} />
        ${!answer && !problem && html`<${Empty}>${t("Loading…")}<//>`}
        ${answer && html`
          <div class="warnings"><${VisitWarnings} visit=${latest} /></div>
          <${Evidence} review=${answer} isStale=${Boolean(changed)} leave=${dialog.close}>
            <${VisitFacts} visit=${latest} />
          <//>`}
      </div>
      ${answer && !changed && html`
        <div class="dialog-foot">
          <${VisitFiles} visit=${latest} open=${open} />
          <${Decision} dialog=${dialog} review=${answer} causes=${latest.needs_supervisor} action=${action} />
        </div>`}
    <//>`;
}

function ChangeWarning({ shown, now, lookAgain }) {
  // The key that was meant for Approve must not press anything else.
  useLayoutEffect(() => document.querySelector("#review h2").focus(), []);
  return html`
    <${Note} tone="caution change" role="alert">
      <span>
        ${now.request.tries > shown.request.tries ? t("The customer has signed again.") : t("This visit has changed.")}
        ${" "}${t("What you see below is out of date.")}
      </span>
      <${Button} tone="main" onClick=${lookAgain}>${t("Look again")}<//>
    <//>`;
}
