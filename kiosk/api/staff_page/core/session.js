// Signing in and out, and the idle timeout.

import { access, lookUp, post } from "./calls.js";
import { followTerminal } from "./news.js";
import { Problem } from "./problems.js";
import { freshWork, state, update } from "./state.js";

const RENEW_EVERY_MS = 10_000;
const WARN_S = 30;

let timeoutS = 0;
let renewedAt = 0;
// What was open and typed when a session ran out. It is in memory only, and for that operator only.
let unfinished = null;

export async function signIn(nameAndPin) {
  const askedAt = Date.now();
  const { session, operator, role, powers, timeout_s } = await lookUp("session", nameAndPin);
  [access.session, timeoutS, renewedAt] = [session, timeout_s, askedAt];
  const work = unfinished?.name === operator ? unfinished.work : {};
  unfinished = null;
  update({ ...freshWork(), ...work, operator: { name: operator, role, powers }, whySignedOut: null });
  followTerminal(session);
}

export function signOut() {
  endSession();
  unfinished = null;
  history.replaceState(null, "", location.pathname);
  update({ address: "" });
  lock(null);
}

function endSession() {
  if (access.session) post("session/end").catch(() => {});
}

// Leaves nothing about any customer on the page.
function lock(why) {
  access.session = null;
  update({ ...freshWork(), operator: null, idleLeftS: null, whySignedOut: why });
}

function lockAndKeepWork(why) {
  const { operator, drafts, dialogs, notices } = state;
  if (operator) {
    const work = { drafts, notices, dialogs: dialogs.filter(({ props }) => !props.endsWithSession) };
    unfinished = { name: operator.name, work };
  }
  if (["bad-token", "wrong-scope"].includes(why.code)) access.token = null;
  lock(why);
}

export async function stayIn() {
  const askedAt = Date.now();
  await post("session/renew");
  renewedAt = askedAt;
  update({ idleLeftS: null });
}

let triedAt = 0;

function onActivity() {
  // While the warning shows, its buttons decide.
  if (!access.session || state.idleLeftS || Date.now() - triedAt < Math.min(RENEW_EVERY_MS, timeoutS * 100)) return;
  triedAt = Date.now();
  stayIn().catch(() => {});
}

// The terminal ends a session too, but cannot say so while it is out of reach.
function checkIdle() {
  if (!access.session) return;
  const leftS = Math.ceil(timeoutS - (Date.now() - renewedAt) / 1000);
  if (leftS > Math.min(WARN_S, timeoutS / 2)) return;
  if (leftS > 0) return update({ idleLeftS: leftS });
  endSession();
  lockAndKeepWork(new Problem("idle"));
}

access.onLost = lockAndKeepWork;
for (const kind of ["pointerdown", "keydown", "wheel"]) addEventListener(kind, onActivity, { passive: true });
setInterval(checkIdle, 1000);
