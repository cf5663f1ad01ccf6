// What staff can do to a signer. Each names the very person who was shown, and most the version too.

import { lookUp, save } from "../core/calls.js";
import { t } from "../core/texts.js";
import { confirmFirst } from "../parts/dialogs.js";
import { Field, required } from "../parts/forms.js";
import { Note, html } from "../parts/html.js";
import { notify } from "../parts/notices.js";
import { labelOf, nameOf, suspensionOf } from "../parts/wording.js";
import { confirmChange } from "./changes.js";
import { supervised } from "./supervisor.js";

// The changes that are open to `details`' signer. `onErased` is called after an erasure.
export function changesTo(details, onErased) {
  const signer = details.record;
  const [who, subject] = [{ signer: signer.id, subject: signer.subject }, nameOf(signer)];
  const change = (title, { given, ...how }) => ({
    title,
    tone: how.tone,
    open: () => confirmChange(signer, { title, subject, body: (form) => ({ ...who, ...given?.(form) }), ...how }),
  });
  const lifting = { given: () => ({ seen: signer.version }), hasChanged: (now) => now.version !== signer.version };
  const seen = details.version;
  return {
    unlock: change(t("Unlock"), { path: "signers/unlock", consequence: t("Their failed tries are forgiven."), ...lifting }),
    resume: change(t("Resume"), {
      path: "signers/resume",
      consequence: t("Their signature is accepted again."),
      more: () => signer.suspension && html`<${Note} tone="bad">${suspensionOf(signer.suspension)}<//>`,
      ...lifting,
    }),
    suspend: change(t("Suspend"), {
      path: "signers/suspend",
      consequence: t("Their signature is not accepted until staff resume it."),
      tone: "bad",
    }),
    rename: change(t("Rename"), {
      path: "signer/rename",
      consequence: t("Earlier receipts keep the old name."),
      fields: { name: signer.name },
      more: (form) => html`<${Field} label=${t("Name")} ...${form.field("name")} />`,
      given: (form) => ({ seen, name: required(form.text("name"), "no-name") }),
    }),
    cannotSign: change(t("Send straight to staff"), {
      path: "signer/cannot-sign",
      consequence: t("For someone who cannot sign. The terminal will not ask them to, and staff will decide each visit."),
      reason: "needed",
      given: () => ({ seen }),
    }),
    canSign: change(t("Let them sign again"), {
      path: "signer/can-sign",
      consequence: t("The terminal will ask for their signature again."),
      given: () => ({ seen }),
    }),
    removeSignature: ({ label }) => change(t("Remove this signature"), {
      path: "signer/remove-signature",
      consequence: t("“{label}” will no longer be accepted.", { label: labelOf(label) }),
      reason: null,
      tone: "bad",
      given: () => ({ seen, label }),
    }),
    removeReference: ({ id, picture }) => change(t("Remove this reference"), {
      path: "signer/remove-reference",
      consequence: t("Signatures will no longer be compared with it."),
      more: () => html`<img class="paper" src=${picture} alt="" />`,
      tone: "bad",
      given: () => ({ seen, reference: id }),
    }),
    withdraw: change(t("Withdraw biometrics"), {
      path: "signers/withdraw",
      consequence: t("Their references, and the signatures of past visits, will be gone. Their name, receipts and signed documents stay."),
      reason: null,
      isForGood: true,
      tone: "bad",
      done: ({ others }) => tellWhatIsKept({ enrolments: others.enrolments.length, visits: others.visits.length }),
    }),
    erase: { title: t("Erase"), tone: "bad", open: () => erase(signer, who, onErased) },
    export: { title: t("Export their data"), open: () => exportData(signer, who) },
  };
}

function tellWhatIsKept(counts) {
  if (!counts.enrolments && !counts.visits) return;
  notify({ words: t("Signatures are kept under the same ID, since they may be someone else's: other enrolments {enrolments}, visits while not enrolled {visits}. The owner can erase those.", counts), tone: "caution" });
}

function erase(signer, who, onErased) {
  let others;
  confirmChange(signer, {
    title: t("Erase"),
    subject: nameOf(signer),
    consequence: t("Their name, signatures, visits and signed documents will be gone, on every terminal. What they signed with others stays, until those are erased too. To keep their documents, withdraw their biometrics instead."),
    reason: null,
    isForGood: true,
    tone: "bad",
    path: "signers/erase",
    async body() {
      others = await lookUp("signers/other-records", who);
      return who;
    },
    done() {
      onErased();
      const kept = (others.enrolments || others.visits) &&
        t("Erased. Kept under the same ID, since they may be someone else's: other enrolments {enrolments}, visits while not enrolled {visits}. The owner can erase those.", others);
      notify({ words: kept || t("Erased"), tone: kept ? "caution" : "good" });
    },
  });
}

function exportData(signer, who) {
  const about = { title: t("Export their data"), subject: nameOf(signer), record: signer };
  confirmFirst(signer, {
    ...about,
    content: () => html`<p>${t("The file holds their signatures and all their visits. Give it to them alone.")}</p>`,
    verb: about.title,
    act: () => supervised((headers) => save("export.zip", "signer/export", who, headers), about),
  });
}
