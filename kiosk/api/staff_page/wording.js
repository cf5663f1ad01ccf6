// How a visit or a signer is named and described, in the lists, the review and the notices alike.

import { badge, make, parts, when } from "./page.js";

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

const amountOf = (request) => [request.amount, request.currency].filter(Boolean).join(" ");

// Staff decide each signer's own turn, and never the whole.
export const needsStaff = ({ request }) => ["referred", "held"].includes(request.status) && !request.signers;

const forWhom = ({ on_behalf_of }) => on_behalf_of && `on behalf of ${on_behalf_of}`;

function turnOf(turn) {
  if (!turn.signer) return "Erased";
  const [state] = STATES[turn.outcome ?? turn.status] ?? STATES.referred;
  return `${[turn.signer, forWhom(turn)].filter(Boolean).join(" ")}: ${state}`;
}

export const turnsOf = ({ request }) => (request.signers ?? []).map(turnOf);

export const titleOf = ({ request, signer_name }) =>
  parts(
    request.kind === "enrol" && "Enrolment",
    signer_name,
    request.signers ? `Signers needed: ${request.need} of ${request.signers.length}` : request.signer ?? "No ID",
    forWhom(request),
    amountOf(request),
  );

export const detailsOf = (visit) =>
  parts(
    when(visit.request.created_at),
    visit.till,
    ...turnsOf(visit),
    visit.request.part_of && "Part of a request",
    visit.request.document && "PDF",
    // An added signature can be another person's.
    visit.signature?.label !== "main" && signatureOf(visit),
    visit.request.text?.slice(0, 60),
  );

export function signatureOf({ request, signature }) {
  const relation = { accept: "Matched", enrolled: "Enrolled" }[request.outcome] ?? "Closest";
  return signature && `${relation} signature: ${signature.label}`;
}

export const nameOf = (signer) => parts(signer.name, signer.id);

export const detailsOfSigner = (signer) =>
  parts(
    `Enrolled ${when(signer.enrolled_at)}`,
    `Signatures: ${signer.signatures.join(", ") || "none"}`,
    signer.expired.length && `Expired: ${signer.expired.join(", ")}`,
    signer.failures && `Failed tries: ${signer.failures}`,
  );

export const detailsOfSuspension = ({ reason, by, utc }) =>
  parts("This signer is suspended", reason, by && `By ${by}, ${when(utc)}`);

export const cautionsOf = ({ cautions }) => cautions.map((text) => make("p", { className: "warning" }, text));

// The other signers whose visit it may be, each with the words that say why.
export function othersOf({ holders, near_misses }) {
  const worded = (start) => (signer) => ({ signer, words: [start, ...nameOf(signer), `, who is ${signer.state}.`] });
  return [...holders.map(worded("The ID is now held by ")), ...near_misses.map(worded("The ID is a slip away from "))];
}

export function badgesOf({ request, suspension, overturned_as, approved_unenrolled }) {
  const state = request.outcome ?? request.hold ?? request.status;
  const [words, tone] = approved_unenrolled ? ["Approved, not enrolled", "caution"] : STATES[state];
  const badges = [
    // One signer's turn must not pass for the outcome of the whole request.
    request.part_of && tone === "good" ? [`Their part: ${words.toLowerCase()}`, ""] : [words, tone],
    overturned_as && ["Approved later", "good"],
    suspension && !request.outcome && state !== "suspended" && ["Signer suspended", "bad"],
  ];
  return make("span", { className: "badges" }, ...badges.filter(Boolean).map(badge));
}

// What came of staff's decision, beyond its badge.
export const resultsOf = ({ approved_unenrolled, despite_suspension, learned, not_learned }) =>
  [
    approved_unenrolled && "No signature was enrolled.",
    despite_suspension && "It was approved despite a suspension.",
    learned && "The signature was kept as a reference.",
    not_learned && `The signature was not kept as a reference: ${not_learned}.`,
  ].filter(Boolean);
