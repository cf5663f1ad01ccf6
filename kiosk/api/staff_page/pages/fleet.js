// Every terminal of the fleet, and how each is.

import { get } from "../core/calls.js";
import { ago, number } from "../core/formats.js";
import { t } from "../core/texts.js";
import { Button, ProblemLine, useLoaded } from "../parts/forms.js";
import { Empty, Note, PageTop, Table, badge, html } from "../parts/html.js";

function stateOf(terminal, { in_fleet, hub_reached }) {
  if (terminal.role === "revoked") return [t("Removed"), ""];
  if (terminal.role === "waiting") return [t("Waiting to join"), "caution"];
  if (in_fleet && !hub_reached && !terminal.this) return [t("Not known"), ""];
  if (in_fleet && !(hub_reached && terminal.in_touch)) return [t("Out of touch"), "bad"];
  return [t("In touch"), "good"];
}

const nameOf = ({ branch, name, this: isThis }) => html`
  <strong><bdi>${branch || name}</bdi></strong> ${isThis && badge([t("This one"), "info"])}
  ${branch && html`<small><bdi>${name}</bdi></small>`}`;

const age = (seconds) => (seconds === null ? t("Never") : ago(seconds));
const reported = (cell) => (terminal) => (terminal.has_state ? cell(terminal) : "–");

const columnsOf = (fleet) => [
  [t("Terminal"), nameOf],
  [t("State"), (terminal) => badge(stateOf(terminal, fleet))],
  [t("Version"), ({ version }) => version ?? "–"],
  [t("Pad"), reported(({ pad }) => pad ?? badge([t("No pad"), "caution"]))],
  [t("Waiting for staff"), reported(({ referred }) => number(referred)), "number"],
  fleet.in_fleet && [t("Last sync"), ({ last_sync_age_s }) => (last_sync_age_s === null ? "–" : ago(last_sync_age_s))],
  [t("Last backup"), reported(({ last_backup_age_s }) => age(last_backup_age_s))],
].filter(Boolean);

// It loads on opening and on Refresh only, since each call keeps the session alive.
export function Fleet() {
  const { answer, problem, isBusy, reload } = useLoaded(() => get("fleet"), []);
  return html`
    <${PageTop} title=${t("Terminals")}><${Button} onClick=${reload}>${t("Refresh")}<//><//>
    <div id="fleet" class="card" aria-busy=${isBusy}>
      <${ProblemLine} problem=${problem} />
      ${answer?.in_fleet && !answer.hub_reached && html`<${Note}>${t("The other terminals cannot be reached, so their state is not known.")}<//>`}
      ${answer && html`<${Table} columns=${columnsOf(answer)} rows=${answer.terminals} />`}
      ${answer?.in_fleet === false && html`<${Empty}>${t("This terminal works on its own.")}<//>`}
      ${!answer && !problem && html`<${Empty}>${t("Loading…")}<//>`}
    </div>`;
}
