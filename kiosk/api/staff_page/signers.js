// Finding a signer, and unlocking, suspending or erasing them.

import { action, badge, button, byId, filledIn, make, parts, showProblem, when } from "./page.js";
import { post } from "./terminal.js";

const CHANGES = {
  unlock: ["Unlock", "main", "Their failed tries are forgiven."],
  suspend: ["Suspend", "bad", "Their signature is not accepted until staff resume it."],
  resume: ["Resume", "main", "Their signature is accepted again."],
  erase: ["Erase", "bad", "Their name, signatures and visits will be gone for good."],
};

const dialog = byId("confirm");
const form = dialog.querySelector("form");

export function forgetSigners() {
  dialog.close();
  for (const id of ["found", "found-note", "confirm-title"]) byId(id).replaceChildren();
  form.onsubmit = null;
}

function stateOf({ state, wait_s }) {
  if (state === "active") return ["Active", "good"];
  if (state === "suspended") return ["Suspended", "caution"];
  return [wait_s ? `Locked for ${Math.ceil(wait_s / 60)} min` : "Locked", "caution"];
}

function row(signer) {
  const details = parts(
    `Enrolled ${when(signer.enrolled_at)}`,
    `Signatures: ${signer.signatures.join(", ")}`,
    signer.failures && `Failed tries: ${signer.failures}`,
  );
  const changes = [
    signer.failures && "unlock",
    signer.state === "suspended" ? "resume" : "suspend",
    "erase",
  ].filter(Boolean);
  const item = make(
    "li",
    {},
    make(
      "div",
      { className: "who" },
      make("strong", {}, ...parts(signer.name, signer.id)),
      make("small", { className: "quiet" }, ...details),
    ),
    badge(stateOf(signer)),
    make("div", { className: "buttons" },
      ...changes.map((change) => button(CHANGES[change][0], () => confirm(change, signer, item)))),
  );
  return item;
}

function confirm(change, signer, item) {
  const [label, className, consequence] = CHANGES[change];
  form.reset();
  showProblem(dialog, "");
  byId("confirm-title").replaceChildren(`${label} `, ...parts(signer.name, signer.id), "?");
  byId("confirm-text").textContent = consequence;
  Object.assign(byId("confirmed"), { textContent: label, className });
  form.reason.parentElement.hidden = change === "erase";
  form.onsubmit = action(async () => {
    const changed = await post(`signers/${change}`, { signer: signer.id, ...filledIn(form) });
    item.replaceWith(...(changed ? [row(changed)] : []));
    byId("found-note").textContent = changed ? "" : "Erased.";
    dialog.close();
  });
  dialog.showModal();
}

byId("find").onsubmit = action(async (search) => {
  const { signers, more } = await post("signers/search", { words: search.words.value });
  const note = more ? "There are more. Type more of the name." : "";
  byId("found-note").textContent = signers.length ? note : "Nobody has that ID or name.";
  byId("found").replaceChildren(...signers.map(row));
});
