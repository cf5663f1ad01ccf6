// The two forms that ask the terminal for something: a signature, and an enrolment.

import { confirmFirst } from "./dialogs.js";
import { notify } from "./notices.js";
import { action, byId, filledIn, make, warning, when } from "./page.js";
import { post } from "./terminal.js";
import { badgesOf, detailsOfSigner, nameOf, titleOf } from "./wording.js";

const CHANGES = {
  replace: ["Replace the signatures of ", "Replace", "bad",
    "Their signatures will stop being accepted, and whoever signs now will be accepted as them."],
  add: ["Add a signature for ", "Add", "main", "Whoever signs now will be accepted as them too."],
};

// Each form keeps its idempotency key from its first try until one is answered. The key says nothing
// of a customer, so it may outlast a reload or a sign-out, after which a teller is likely to ask again.
const KEEP_KEY_MS = 3_600_000;

const storedAs = (form) => `sigkiosk unanswered ${form.id}`;
const forgetKey = (form) => sessionStorage.removeItem(storedAs(form));

function keyFor(form) {
  const kept = JSON.parse(sessionStorage.getItem(storedAs(form)));
  const isRetry = Boolean(kept) && Date.now() - kept.at < KEEP_KEY_MS;
  const key = isRetry ? kept.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  sessionStorage.setItem(storedAs(form), JSON.stringify({ key, at: Date.now() }));
  return { key, isRetry };
}

export async function ask(form, path, body) {
  const { key, isRetry } = keyFor(form);
  try {
    const visit = await post(path, body, { "Idempotency-Key": key });
    forgetKey(form);
    form.reset();
    if (isRetry && visit.request.outcome) tellOfEarlier(visit);
  } catch (error) {
    if (!["key-reused", "erased"].includes(error.code)) throw error;
    forgetKey(form);
    throw new Error("Your last request did reach the terminal. Check the lists before you ask again.");
  }
}

function tellOfEarlier(visit) {
  const asked = `: asked once only, ${when(visit.request.created_at)}. `;
  notify(visit, ...titleOf(visit), asked, badgesOf(visit));
}

// A mistyped id would hand over someone's account, so staff first see whose it is.
async function confirmChange(form, enrolment) {
  const signer = await post("signers/look-up", { signer: enrolment.signer });
  const [question, verb, tone, consequence] = CHANGES[enrolment.mode];
  const rename = Boolean(enrolment.name) && enrolment.name !== signer.name;
  confirmFirst(signer, {
    title: [question, ...nameOf(signer), "?"],
    content: [
      make("p", { className: "quiet" }, ...detailsOfSigner(signer)),
      make("p", {}, `${consequence} Check their identity first.`),
      signer.state === "suspended" && warning("This signer is suspended, and will stay so."),
      rename && warning("You typed another name. Is the ID right?"),
      rename && make("label", { className: "tick" }, make("input", { type: "checkbox", required: true }),
        make("span", {}, "It is the same person. Rename them to ", make("bdi", {}, enrolment.name))),
    ],
    verb,
    tone,
    act: () => ask(form, "enrolments", { ...enrolment, subject: signer.subject, rename }),
  });
}

byId("visit").onsubmit = action((form) => {
  const request = { ...filledIn(form), allow_capture: form.allow_capture.checked };
  return ask(form, "visits", { ...request, currency: request.currency?.toUpperCase() });
});

byId("enrol").onsubmit = action((form) => {
  const given = filledIn(form);
  const enrolment = { ...given, valid_days: Number(given.valid_days) || null };
  return given.mode === "new" ? ask(form, "enrolments", enrolment) : confirmChange(form, enrolment);
});
byId("enrol").mode.onchange = (event) => (byId("added").disabled = event.target.value !== "add");
byId("enrol").onreset = () => {
  byId("added").disabled = true;
};
