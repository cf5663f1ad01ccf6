// The lists of visits, and the review in which staff decide one.

import { action, badge, button, byId, make, parts, showProblem, when } from "./page.js";
import { get, post } from "./terminal.js";

const STATES = {
  waiting: ["In the queue", "main"],
  active: ["At the terminal", "main"],
  referred: ["Waiting for you", "caution"],
  accept: ["Accepted", "good"],
  reject: ["Not accepted", "bad"],
  captured: ["Captured, not checked", "main"],
  enrolled: ["Enrolled", "good"],
  "staff-approved": ["Approved by staff", "good"],
  declined: ["Customer declined", ""],
  cancelled: ["Cancelled", ""],
  expired: ["Timed out", ""],
  locked: ["Locked", "caution"],
  suspended: ["Suspended", "caution"],
  "unknown-signer": ["Unknown ID", "caution"],
  "enrolment-failed": ["Enrolment failed", "caution"],
  failed: ["Terminal fault", "bad"],
};
const BEYOND_APPROVAL = ["accept", "captured", "enrolled", "staff-approved", "declined", "cancelled"];

const dialog = byId("review");
const form = byId("decide");
const drawn = new Map();
let reviewed = null;

const stateOf = (request) => STATES[request.outcome ?? request.hold ?? request.status];
const amountOf = (request) => [request.amount, request.currency].filter(Boolean).join(" ");
const needsStaff = (request) => ["referred", "held"].includes(request.status);

const titleOf = ({ request, signer_name }) =>
  parts(
    request.kind === "enrol" && "Enrolment",
    signer_name,
    request.signer ?? "No ID",
    amountOf(request),
  );

export function showVisits(open, recent, older) {
  for (const [id, visits] of Object.entries({ open, recent })) {
    // Redrawing an unchanged list would take the button from under a finger or the keyboard.
    if (drawn.get(id) !== JSON.stringify(visits)) byId(id).replaceChildren(...visits.map(row));
    drawn.set(id, JSON.stringify(visits));
  }
  byId("older").textContent = older ? `${older} more will show as you decide these.` : "";
  const waiting = open.filter(({ request }) => needsStaff(request)).length + older;
  document.title = `${waiting ? `(${waiting}) ` : ""}Signature desk`;
  const now = [...open, ...recent].find(({ request }) => request.id === reviewed?.id)?.request;
  if (now && !dialog.ariaBusy && (now.status !== reviewed.status || now.tries !== reviewed.tries)) {
    review(now.id, true).catch(() => dialog.close());
  }
}

export function forgetVisits() {
  dialog.close();
  showVisits([], [], 0);
}

function row(visit) {
  const { request } = visit;
  const details = parts(when(request.created_at), visit.till, request.text?.slice(0, 60));
  const open = () => review(request.id);
  return make(
    "li",
    {},
    make(
      "div",
      { className: "who" },
      make("strong", {}, ...titleOf(visit)),
      make("small", { className: "quiet" }, ...details),
    ),
    badge(stateOf(request)),
    needsStaff(request) && button("Decide", open, "main"),
    request.outcome ? button("View", open) : button("Cancel", () => post(`visits/${request.id}/cancel`)),
  );
}

async function review(id, refreshing = false) {
  const { visit, finding, attempt, references, blobs } = await get(`visits/${id}`);
  if (refreshing && reviewed?.id !== id) return;
  const { request } = visit;
  const mayApprove = !BEYOND_APPROVAL.includes(request.outcome);
  reviewed = request;
  byId("review-title").replaceChildren(...titleOf(visit));
  byId("evidence").replaceChildren(
    make(
      "div",
      {},
      make("p", {}, badge(stateOf(request)), " ", finding && make("strong", {}, finding.explanation)),
      request.text && make("p", { className: "asked quiet", dir: "auto" }, request.text),
      visit.decided_by && make("p", {}, "By ", ...parts(visit.decided_by, visit.staff_reason)),
      request.outcome && mayApprove && make("p", { className: "quiet" },
        "This visit has ended, and its till was told so. Approving now makes a second receipt."),
      make(
        "div",
        { className: "panels" },
        attempt && panel("This signature", picture(attempt, "This signature", "attempt")),
        references.length && panel("On file", make("div", { className: "references" },
          ...references.map((source, at) => picture(source, `Reference ${at + 1}`)))),
        blobs && panel("Image and blobs", picture(blobs, "The image with numbered blobs", "blobs")),
        finding && panel("Scores (higher is more likely genuine)", scores(finding)),
      ),
    ),
  );
  form.hidden = !mayApprove;
  form.learn.checked = false;
  byId("refuse").hidden = Boolean(request.outcome);
  byId("learn").hidden = !finding || finding.reason === "replay";
  dialog.showModal();
}

const panel = (title, content) => make("section", {}, make("h3", {}, title), content);

const picture = (src, alt, className = "") => make("img", { src, alt, className });

function scores({ score, experts }) {
  const line = ([name, value]) =>
    make("tr", {}, make("th", { scope: "row" }, name), make("td", {}, value.toFixed(2)));
  return make("table", {}, ...[["All experts together", score], ...Object.entries(experts)].map(line));
}

async function decide(verb, body) {
  await post(`visits/${reviewed.id}/${verb}`, body);
  dialog.close();
}

// Enter in the reason's box decides nothing.
form.onsubmit = (event) => event.preventDefault();
byId("refuse").onclick = action(() => decide("refuse", { reason: form.reason.value }));
byId("approve").onclick = action(() => {
  if (!form.reason.value.trim()) throw new Error("Say how you know who this is.");
  const seen = { status: reviewed.status, tries: reviewed.tries };
  return decide("approve", { reason: form.reason.value, learn: form.learn.checked, seen });
});
dialog.onclose = () => {
  if (dialog.open) return; // The event comes late, and another visit may be showing by now.
  reviewed = null;
  form.reset();
  showProblem(dialog, "");
  for (const id of ["review-title", "evidence"]) byId(id).replaceChildren();
};
