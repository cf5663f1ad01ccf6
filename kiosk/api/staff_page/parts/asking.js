// Sends a request to the terminal so that it is made once, however often it is sent.

import { when } from "../core/formats.js";
import { Problem } from "../core/problems.js";
import { t } from "../core/texts.js";
import { postSupervised } from "../dialogs/supervisor.js";
import { html } from "./html.js";
import { notify } from "./notices.js";
import { badgesOf, titleOf } from "./wording.js";

// Each form keeps its idempotency key from its first try until one is answered. The key says nothing
// of a customer, so it may outlast a reload or a sign-out, after which a teller is likely to ask again.
const KEEP_KEY_MS = 3_600_000;

const storedAs = (formName) => `sigkiosk unanswered ${formName}`;

function keyFor(formName) {
  const kept = JSON.parse(sessionStorage.getItem(storedAs(formName)));
  const isRetry = Boolean(kept) && Date.now() - kept.at < KEEP_KEY_MS;
  const key = isRetry ? kept.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  sessionStorage.setItem(storedAs(formName), JSON.stringify({ key, at: Date.now() }));
  return { key, isRetry };
}

export async function askOnce(formName, path, body, about) {
  const { key, isRetry } = keyFor(formName);
  const forgetKey = () => sessionStorage.removeItem(storedAs(formName));
  try {
    const visit = await postSupervised(path, body, about, { "Idempotency-Key": key });
    forgetKey();
    if (isRetry && visit.request.outcome) tellOfEarlier(visit);
  } catch (error) {
    if (!["key-reused", "erased"].includes(error.code)) throw error;
    forgetKey();
    throw new Problem("key-reused");
  }
}

function tellOfEarlier(visit) {
  const asked = t("This was asked once only, on {time}.", { time: when(visit.request.created_at) });
  notify({ record: visit, title: titleOf(visit), words: html`${asked} ${badgesOf(visit)}`, tone: "caution" });
}
