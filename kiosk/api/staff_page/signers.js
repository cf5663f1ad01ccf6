// Finding a signer, and unlocking, suspending or erasing them.

import { confirmFirst } from "./dialogs.js";
import { action, badge, button, byId, make, row, showProblem, warning } from "./page.js";
import { post } from "./terminal.js";
import { watch } from "./watch.js";
import { cautionsOf, detailsOfSigner, detailsOfSuspension, nameOf } from "./wording.js";

const CHANGES = {
  unlock: ["Unlock", "main", "Their failed tries are forgiven."],
  suspend: ["Suspend", "bad", "Their signature is not accepted until staff resume it."],
  resume: ["Resume", "main", "Their signature is accepted again."],
  erase: ["Erase", "bad", "Their name, signatures and visits will be gone for good." +
    " What they signed with others stays, until those are erased too."],
};

let searchedFor = "";

export function forgetSigners() {
  for (const id of ["found", "found-note"]) byId(id).replaceChildren();
  searchedFor = "";
}

function stateOf({ state, wait_s }) {
  if (state === "active") return ["Active", "good"];
  if (state === "suspended") return ["Suspended", "caution"];
  return [wait_s ? `Locked for ${Math.ceil(wait_s / 60)} min` : "Locked", "caution"];
}

// A wait runs down with every poll, and is redrawn only when its badge changes.
const looksOf = (signer) => JSON.stringify({ ...signer, wait_s: stateOf(signer) });

function signerRow(signer) {
  const changes = [
    signer.failures && "unlock",
    signer.state === "suspended" ? "resume" : "suspend",
    "erase",
  ].filter(Boolean);
  const item = row(
    nameOf(signer),
    detailsOfSigner(signer),
    badge(stateOf(signer)),
    make("div", { className: "buttons" },
      ...changes.map((change) => button(CHANGES[change][0], () => confirmChange(change, signer, item)))),
    ...cautionsOf(signer),
  );
  watch(item, signer, {
    onNews: (now) => looksOf(now) === looksOf(signer) || item.replaceWith(signerRow(now)),
    onErased: () => forgetErased(item),
  });
  return item;
}

function forgetErased(item) {
  item.remove();
  byId("found-note").textContent = "Erased.";
  // What was searched for is part of their name or id.
  if (byId("find").words.value === searchedFor) byId("find").reset();
}

async function erase(who, item) {
  const { enrolments, visits } = await post("signers/other-records", who);
  await post("signers/erase", who);
  forgetErased(item);
  if (!enrolments && !visits) return;
  byId("found-note").append(
    ` Kept under the same ID, since they may be someone else's: other enrolments ${enrolments},` +
      ` visits while not enrolled ${visits}. The owner can erase them with “sigkiosk erase”.`,
  );
}

function confirmChange(change, signer, item) {
  const [verb, tone, consequence] = CHANGES[change];
  const seen = signer.version;
  const reason = make("input", { name: "reason", maxLength: 1000 });
  const dialog = confirmFirst(signer, {
    title: [`${verb} `, ...nameOf(signer), "?"],
    content: [
      signer.suspension && warning(...detailsOfSuspension(signer.suspension)),
      make("p", {}, consequence),
      change !== "erase" && make("label", {}, "Reason, for the log", reason),
    ],
    verb,
    tone,
    act: async (given) => {
      const who = { signer: signer.id, subject: signer.subject };
      if (change === "erase") await erase(who, item);
      else item.replaceWith(signerRow(await post(`signers/${change}`, { ...who, ...given, seen })));
    },
  });
  const onNews = (now) => {
    if (dialog.ariaBusy || now.version === seen) return;
    showProblem(dialog, "This signer has changed. Go back and look at them again.");
    dialog.querySelector(`button.${tone}`).disabled = true;
  };
  if (change === "unlock" || change === "resume") watch(dialog, signer, { onNews });
}

byId("find").onsubmit = action(async (search) => {
  const words = search.words.value;
  const { signers, more } = await post("signers/search", { words });
  const note = more ? "There are more. Type more of the name." : "";
  searchedFor = words;
  byId("found-note").textContent = signers.length ? note : "Nobody has that ID or name.";
  byId("found").replaceChildren(...signers.map(signerRow));
});
