// What went wrong, in a teller's words. The terminal's own messages are for programmers, and are never shown.

import { t } from "./texts.js";

const tellOwner = () => t("The terminal cannot save anything at present. Tell the owner.");
const notStaffToken = () => t("That is not a staff token of this terminal, or it was revoked.");
const changed = () => t("This has changed. Go back and look at it again.");
const gone = () => t("This has been erased, or has passed its retention limit.");

// By the terminal's codes, and then by the page's own.
const WORDS = {
  "bad-token": notStaffToken,
  "wrong-scope": notStaffToken,
  "not-signed-in": () => t("You were signed out. Sign in again."),
  "wrong-pin": () => t("The name or the PIN is wrong."),
  locked: () => t("There were too many wrong tries. Wait a while, or ask a supervisor."),
  "no-operators": () => t("No staff are set up yet. Ask the owner to add you."),
  "not-allowed": () => t("Your role can look, but cannot change anything."),
  "not-supervisor": () => t("That person is not a supervisor."),
  "supervisor-needed": () => t("Nothing was done, since it needs a supervisor."),
  "reason-too-short": () => t("Give a fuller reason, which an auditor will understand."),
  "not-told": () => t("The customer never saw this request. Tell them what it is for, and tick the box."),
  "legal-hold": () => t("Nothing was done, since there is a legal hold. A supervisor must lift it first."),
  busy: () => t("The terminal is busy with another customer."),
  "no-pad": () => t("The signature pad is not connected. Check its cable."),
  "bad-value": () => t("Something that you typed cannot be used. Check it, and try again."),
  "unknown-signer": () => t("Nobody is enrolled under this ID."),
  "signer-exists": () => t("This ID or label is already enrolled. To change a signature, open the signer's page."),
  "signer-changed": () => t("Nothing was done, since this signer has changed. Look at them again."),
  suspended: () => t("This signer is suspended"),
  "unknown-visit": gone,
  erased: gone,
  "unknown-hold": changed,
  "wrong-step": () => t("Nothing was done, since this visit has changed. Look at it again."),
  "key-reused": () => t("Your last request did reach the terminal. Check the lists before you ask again."),
  "not-finished": () => t("This visit has not ended yet."),
  "no-document": () => t("The signed PDF is not on this terminal. Ask the branch where it was signed."),
  "unknown-document": () => t("The PDF is no longer on the terminal. Choose it again."),
  "unusable-document": () => t("This PDF cannot be signed. It may be damaged, or have a password."),
  "document-too-large": () => t("This PDF is too large."),
  "too-large": () => t("This PDF is too large."),
  "bad-place": () => t("A place to sign is not in this PDF, is there twice, is too small, or is already signed."),
  "disk-full": () => t("The terminal's storage is full. Tell the owner."),
  "store-busy": () => t("The terminal is busy. Try again in a moment."),
  "store-failed": tellOwner,
  "store-missing": tellOwner,
  "store-damaged": tellOwner,
  "read-only": tellOwner,

  unreachable: () => t("The terminal does not answer. Check its power and the network."),
  "no-answer": () => t("No answer came, so this may have been done. It is safe to try again."),
  "terminal-fault": () => t("The terminal has a fault, and cannot take signatures. Tell the owner."),
  idle: () => t("You were away, so you were signed out. Sign in to go on where you were."),
  changed,
  "no-name-or-pin": () => t("Type the name and the PIN."),
  "no-id": () => t("Type the customer's ID."),
  "no-name": () => t("Type the name."),
  "no-label": () => t("Give the signature a label."),
  "no-reason": () => t("Give a reason."),
  "no-proof": () => t("Say how you know who this is."),
  "no-place": () => t("Say where in the PDF each person signs."),
  "bad-amount": () => t("Write the amount in digits, with no currency sign."),
  "unclear-amount": () => t("That amount can be read in two ways. Leave out the thousands separator, or add the cents."),
  "bad-currency": () => t("Write the currency as three letters, such as EUR."),
  "bad-days": () => t("Write the days as a whole number, up to ten years."),
  "bad-need": () => t("How many must sign is a number from 1 to the number of signers."),
  "bad-period": () => t("Choose two dates, with the earlier one first."),
  "listed-twice": () => t("One person is listed twice."),
  "pdf-not-ready": () => t("The terminal has not taken the PDF. Wait for it, or choose another."),
  "tick-suspension": () => t("This signer is suspended. To approve all the same, tick the box."),
  "tick-sure": () => t("Tick the box if you are sure."),
};

const isStoreSound = ({ store }) => store.ok;

// The problems that pass by themselves, and how the terminal's status shows that they have.
const IS_OVER = {
  unreachable: () => true,
  busy: ({ busy }) => !busy,
  "no-pad": ({ pad }) => pad.connected,
  "disk-full": isStoreSound,
  "read-only": isStoreSound,
};

export class Problem extends Error {
  // `causes` say why a supervisor is needed, and `place` which of a PDF's is bad.
  constructor(code, { causes = [], place } = {}) {
    super(code);
    Object.assign(this, { code, causes, place });
  }

  static of(error) {
    if (error instanceof Problem) return error;
    reportError(error);
    return new Problem("unexpected");
  }

  get words() {
    return WORDS[this.code]?.() ?? t("That did not work. Try again, and tell the owner if it goes on.");
  }

  isOver(status) {
    return Boolean(IS_OVER[this.code]?.(status));
  }
}
