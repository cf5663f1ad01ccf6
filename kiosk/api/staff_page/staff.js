// Signing in and out, and following the terminal.

import { closeDialogs } from "./dialogs.js";
import { action, badge, byId, showProblem } from "./page.js";
import "./requests.js";
import { forgetSigners } from "./signers.js";
import { access, post } from "./terminal.js";
import { showVisits } from "./visits.js";
import { pollDesk } from "./watch.js";

const LOOK_EVERY_MS = 1000;
const RENEW_EVERY_MS = 10_000;

let timeoutMs = 0;
let renewedAt = 0;
let shownState = "";

function show(id) {
  for (const view of ["link", "sign-in", "desk"]) byId(view).hidden = view !== id;
  byId("sign-out").hidden = id !== "desk";
  byId(id).querySelector("input").focus({ preventScroll: true });
}

// Leaves nothing about any customer on the page.
function lock(why = "") {
  access.session = null;
  closeDialogs();
  showVisits([], [], 0);
  forgetSigners();
  for (const form of document.forms) form.reset();
  for (const part of document.querySelectorAll(".problem, header span, #notices")) part.replaceChildren();
  showWarnings("");
  shownState = "";
  const view = access.token ? "sign-in" : "link";
  show(view);
  showProblem(byId(view), why);
}

function stateOf({ ready, pad, store }) {
  if (!store.ok) return [`Store fault: ${store.problem}`, "bad"];
  if (!pad.connected) return ["No pad", "bad"];
  return ready ? ["Ready", "good"] : ["Starting", "caution"];
}

function showState(state) {
  if (shownState !== state[0]) byId("terminal-state").replaceChildren(badge(state));
  shownState = state[0];
}

function showWarnings(text) {
  if (byId("warnings").textContent !== text) byId("warnings").textContent = text;
}

async function follow(session) {
  while (access.session === session) {
    try {
      const { status, open, recent, older_refers, warnings } = await pollDesk();
      byId("terminal-name").textContent = status.name;
      showState(stateOf(status));
      showVisits(open, recent, older_refers);
      showWarnings(warnings.join(" "));
    } catch (error) {
      if (access.session !== session) return;
      showState([error.message, "bad"]);
      // The terminal ends a session, but cannot say so while it is out of reach.
      if (Date.now() - renewedAt > timeoutMs) lock("You were signed out. Sign in again.");
    }
    await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS));
  }
}

function stayIn() {
  if (!access.session || Date.now() - renewedAt < RENEW_EVERY_MS) return;
  renewedAt = Date.now();
  post("session/renew").catch(() => {});
}

function takeTokenFromLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) access.token = token;
  history.replaceState(null, "", location.pathname);
  lock();
}

byId("link").onsubmit = action((form) => {
  access.token = form.token.value.trim();
  lock();
});

byId("sign-in").onsubmit = action(async (form) => {
  const given = { operator: form.operator.value, pin: form.pin.value.trim() };
  form.pin.value = "";
  const { session, operator, timeout_s } = await post("session", given);
  [access.session, timeoutMs, renewedAt] = [session, timeout_s * 1000, Date.now()];
  byId("operator").textContent = operator;
  show("desk");
  follow(session);
});

byId("sign-out").onclick = () => {
  post("session/end").catch(() => {});
  lock();
};

addEventListener("pointerdown", stayIn);
addEventListener("keydown", stayIn);
addEventListener("hashchange", takeTokenFromLink);
access.onLost = lock;
takeTokenFromLink();
