// The lists of visits, and cancelling one.

import { confirmFirst } from "./dialogs.js";
import { savePdf } from "./documents.js";
import { action, button, byId, make, row, showProblem } from "./page.js";
import { review } from "./review.js";
import { post } from "./terminal.js";
import { watch } from "./watch.js";
import { badgesOf, cautionsOf, detailsOf, needsStaff, othersOf, titleOf } from "./wording.js";

const drawn = new Map();

export function showVisits(open, recent, older) {
  for (const [id, visits] of Object.entries({ open, recent })) {
    // Redrawing an unchanged list would take the button from under a finger or the keyboard.
    if (drawn.get(id) !== JSON.stringify(visits)) byId(id).replaceChildren(...visits.map(visitRow));
    drawn.set(id, JSON.stringify(visits));
  }
  byId("older").textContent = older ? `${older} more will show as you decide these.` : "";
  const waiting = open.filter(needsStaff).length + older;
  document.title = `${waiting ? `(${waiting}) ` : ""}Signature desk`;
}

const visitRow = (visit) =>
  row(
    titleOf(visit),
    detailsOf(visit),
    badgesOf(visit),
    needsStaff(visit) && button("Decide", () => review(visit), "main"),
    visit.request.has_document && button("Save PDF", action(() => savePdf(visit))),
    visit.request.outcome ? button("View", () => review(visit)) : button("Cancel", () => cancel(visit)),
    ...othersOf(visit).map(({ words }) => make("p", { className: "warning" }, ...words)),
    ...cautionsOf(visit),
  );

// The list moves, so the click may have been meant for another row.
function cancel(visit) {
  const state = make("p", {}, badgesOf(visit));
  const dialog = confirmFirst(visit, {
    title: ["Cancel ", ...titleOf(visit), "?"],
    content: [make("p", { className: "quiet" }, ...detailsOf(visit)), state],
    verb: "Cancel this visit",
    tone: "bad",
    act: () => post(`visits/${visit.request.id}/cancel`, { seen: visit.seen }),
  });
  const onNews = (now) => {
    if (dialog.ariaBusy) return;
    state.replaceChildren(badgesOf(now));
    if (now.seen.version === visit.seen.version) return;
    showProblem(dialog, "This visit has changed. Go back and look at it again.");
    dialog.querySelector("button.bad").disabled = true;
  };
  watch(dialog, visit, { onNews });
}
