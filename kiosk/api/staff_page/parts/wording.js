// How a visit or a signer is named and described, in the lists, the review and the notices alike.

import { money, when } from "../core/formats.js";
import { t, translated } from "../core/texts.js";
import { badge, html, parts } from "./html.js";

export const outcomes = () => ({
  accept: [t("Accepted"), "good"],
  "staff-approved": [t("Approved by staff"), "good"],
  reject: [t("Not accepted"), "bad"],
  captured: [t("Captured, not checked"), "info"],
  enrolled: [t("Enrolled"), "good"],
  declined: [t("Customer declined"), ""],
  cancelled: [t("Cancelled"), ""],
  expired: [t("Timed out"), ""],
  locked: [t("Locked"), "caution"],
  suspended: [t("Suspended"), "caution"],
  "unknown-signer": [t("Unknown ID"), "caution"],
  "enrolment-failed": [t("Enrolment failed"), "caution"],
  failed: [t("Terminal fault"), "bad"],
});

export const verdicts = () => ({
  accept: [t("Match"), "good"],
  refer: [t("Not sure"), "caution"],
  reject: [t("No match"), "bad"],
});

// A visit that is not over has a solid badge, which no outcome has.
function stateOf({ status, outcome }) {
  if (outcome) return outcomes()[outcome];
  if (status === "waiting") return [t("In the queue"), "open"];
  return status === "active" ? [t("At the terminal"), "open"] : [t("Waiting for staff"), "open waiting"];
}

// Staff decide each signer's own turn, and never the whole.
export const needsStaff = ({ request }) => ["referred", "held"].includes(request.status) && !request.signers;

const forWhom = ({ on_behalf_of }) => on_behalf_of && t("on behalf of {name}", { name: on_behalf_of });

const turnOf = (turn) =>
  turn.signer ? `${[turn.signer, forWhom(turn)].filter(Boolean).join(" ")}: ${stateOf(turn)[0]}` : t("Erased");

export const turnsOf = ({ request }) => (request.signers ?? []).map(turnOf);

const namesIn = ({ request, signer_name }) => [
  request.kind === "enrol" && t("Enrolment"),
  signer_name,
  request.signers
    ? t("Signers needed: {need} of {all}", { need: request.need, all: request.signers.length })
    : request.signer ?? t("No ID given"),
  forWhom(request),
];

export const whoOf = (visit) => parts(...namesIn(visit));

export const titleOf = (visit) => parts(...namesIn(visit), money(visit.request));

export const labelOf = (label) => (label === "main" ? t("Main signature") : label);

export const detailsOf = (visit, ...first) =>
  parts(
    ...first,
    visit.till,
    visit.request.reference,
    ...turnsOf(visit),
    visit.request.part_of && t("Part of a request"),
    visit.request.document && "PDF",
    // An added signature can be another person's.
    visit.signature && visit.signature.label !== "main" && t("Signature: {label}", visit.signature),
    visit.request.text?.slice(0, 60),
  );

export const nameOf = (signer) => parts(signer.name, signer.id);

export function standingOf({ state, wait_s, withdrawn_at }) {
  if (withdrawn_at) return [t("Biometrics withdrawn"), "caution"];
  if (state === "active") return [t("Active"), "good"];
  if (state === "suspended") return [t("Suspended"), "bad"];
  return [wait_s ? t("Locked for {minutes} min", { minutes: Math.ceil(wait_s / 60) }) : t("Locked"), "caution"];
}

export const byWhom = ({ by, utc }) => by && t("By {name}, {time}", { name: by, time: when(utc) });

export const suspensionOf = (suspension) => parts(t("This signer is suspended"), suspension.reason, byWhom(suspension));

// A signer's caution comes as "label: sentence", and no sentence begins with a label.
export function cautionOf(caution, labels) {
  const label = labels.filter((one) => caution.startsWith(`${one}: `)).sort((a, b) => b.length - a.length)[0];
  return label ? `${labelOf(label)}: ${translated(caution.slice(label.length + 2))}` : translated(caution);
}

// The other signers whose visit it may be, each with the words that say why.
export function othersOf({ holders, near_misses }) {
  const worded = (why) => (signer) => ({ signer, words: html`${why} ${nameOf(signer)} ${badge(standingOf(signer))}` });
  return [...holders.map(worded(t("This ID now belongs to:"))), ...near_misses.map(worded(t("This ID is nearly that of:")))];
}

export function badgesOf({ request, suspension, overturned_as, approved_unenrolled, legal_holds }) {
  const [words, tone] = approved_unenrolled ? [t("Approved, not enrolled"), "caution"] : stateOf(request);
  const badges = [
    // One signer's turn must not pass for the outcome of the whole request.
    request.part_of && tone === "good" ? [t("Their part: {state}", { state: words }), ""] : [words, tone],
    overturned_as && [t("Approved later"), "good"],
    suspension && !request.outcome && [t("Signer suspended"), "bad"],
    legal_holds.length && [t("Legal hold"), "info"],
  ];
  return html`<span class="badges">${badges.filter(Boolean).map(badge)}</span>`;
}

// Why a visit waits, where that is not a doubt about its signature.
export function whyWaiting({ request, cannot_sign }) {
  if (request.outcome) return null;
  if (cannot_sign) return t("This customer cannot sign. Check who they are in another way.");
  return {
    reject: t("No try matched."),
    locked: t("The signer is locked after failed tries."),
    "enrolment-failed": t("The samples were not good enough to enrol."),
  }[request.hold];
}

// What came of staff's decision, beyond its badge.
export const resultsOf = ({ approved_unenrolled, despite_suspension, learned, not_learned }) =>
  [
    approved_unenrolled && t("No signature was enrolled."),
    despite_suspension && t("It was approved despite a suspension."),
    learned && t("The signature was kept as a reference."),
    not_learned && t("The signature was not kept as a reference: {why}.", { why: translated(not_learned) }),
  ].filter(Boolean);
