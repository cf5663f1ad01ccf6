// How the terminal is: one word that is always in view, and warnings for as long as they are true.

import { Problem } from "../core/problems.js";
import { maySupervise, state } from "../core/state.js";
import { t } from "../core/texts.js";
import { Note, html } from "./html.js";

// Its name, its tone, and the code of the problem that it is.
function stateOf({ desk, isReached }) {
  if (!isReached) return [t("No connection"), "bad", "unreachable"];
  if (!desk) return [t("Loading…"), ""];
  const { ready, pad, store, has_screen, has_fault } = desk.status;
  if (!store.ok) return [t("Storage fault"), "bad", store.problem];
  if (has_fault) return [t("Terminal fault"), "bad", "terminal-fault"];
  if (!pad.connected && has_screen) return [t("No pad"), "bad", "no-pad"];
  return ready ? [t("Ready"), "good"] : [t("Starting"), "caution"];
}

export function TerminalState() {
  const [words, tone] = stateOf(state);
  return html`<p id="terminal-state" class=${tone} role="status">${words}</p>`;
}

const warningsOf = ({ warning_codes, status: { sync, backup } }) => [
  warning_codes.includes("not-beside-backup") &&
    t("An erasure, suspension or other change of access is not yet on the backup disk, so a restore would undo it. Ask the owner to connect that disk, or to make a new backup."),
  warning_codes.includes("not-sent-to-fleet") &&
    t("An erasure, suspension or other change of access has not yet reached the other terminals."),
  sync && !sync.ok && t("This terminal is out of touch with the others. It goes on working, and will catch up."),
  backup?.overdue && maySupervise() && t("A backup is overdue. Tell the owner."),
];

export function TerminalWarnings() {
  const [, , code] = stateOf(state);
  return html`
    <div id="warnings" role="status">
      ${code && html`<${Note} tone="bad">${new Problem(code).words}<//>`}
      ${state.desk && warningsOf(state.desk).filter(Boolean).map((words) => html`<${Note}>${words}<//>`)}
    </div>`;
}
