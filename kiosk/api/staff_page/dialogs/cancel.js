// Cancelling a visit. The list moves, so the click may have been meant for another row.

import { post } from "../core/calls.js";
import { when } from "../core/formats.js";
import { t } from "../core/texts.js";
import { confirmFirst } from "../parts/dialogs.js";
import { html } from "../parts/html.js";
import { detailsOf, titleOf } from "../parts/wording.js";

export const cancelVisit = (visit) =>
  confirmFirst(visit, {
    title: t("Cancel this visit?"),
    subject: titleOf(visit),
    content: () => html`<p class="quiet">${detailsOf(visit, when(visit.request.created_at))}</p>`,
    verb: t("Cancel this visit"),
    tone: "bad",
    act: () => post(`visits/${visit.request.id}/cancel`, { seen: visit.seen }),
    hasChanged: (now) => now.seen.version !== visit.seen.version,
  });
