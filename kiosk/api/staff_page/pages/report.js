// The auditor's figures for a period: on the screen, on paper, and as CSV.

import { get, save } from "../core/calls.js";
import { calendarDay, isoDay, money, number, percent, when } from "../core/formats.js";
import { state } from "../core/state.js";
import { language, t } from "../core/texts.js";
import { reviewById } from "../dialogs/review.js";
import { DayChart, ShareBar } from "../parts/charts.js";
import { Button, Field, Form, ProblemLine, formOf, pageDraft, required, useAction, useLoaded } from "../parts/forms.js";
import { Card, Empty, Note, PageTop, Table, badge, html, icon, parts } from "../parts/html.js";
import { outcomes, verdicts } from "../parts/wording.js";
import { useMemo } from "../vendor/hooks.js";

function periods() {
  const now = new Date(state.desk.status.time);
  const day = (months, date) => isoDay(new Date(now.getFullYear(), now.getMonth() + months, date));
  return [
    [t("This month"), { from: day(0, 1), to: isoDay(now) }],
    [t("Last month"), { from: day(-1, 1), to: day(0, 0) }],
    [t("Today"), { from: isoDay(now), to: isoDay(now) }],
  ];
}

async function load(period) {
  required(period.from && period.from <= period.to, "bad-period");
  return get(`report?${new URLSearchParams(period)}`);
}

// The periods go by the terminal's clock, as the visits do.
export const Report = () => (state.desk ? html`<${DatedReport} />` : html`<${PageTop} title=${t("Report")} />`);

function DatedReport() {
  const draft = pageDraft("report");
  const form = formOf(draft, periods()[0][1]);
  const asked = (draft.asked ??= { ...form.values });
  // It names too many people to watch each, so any erasure has it counted again.
  const { answer, problem, isBusy } = useLoaded(() => load(asked), [asked, state.desk.erasure_mark]);
  const saving = useAction();
  const show = (period) => {
    draft.asked = { ...period };
    form.set(period);
  };
  const submit = (event) => {
    event.preventDefault();
    show(form.values);
  };
  const saveCsv = saving.run(() => save(`visits-${asked.from}-${asked.to}.csv`, `report.csv?${new URLSearchParams(asked)}`));
  // It can have thousands of rows, and the page is drawn each second.
  const figures = useMemo(() => answer && html`<${Figures} report=${answer} />`, [answer, language]);
  const isShown = answer && !isBusy;
  return html`
    <${PageTop} title=${t("Report")}>
      <${Button} disabled=${!isShown} aria-busy=${saving.isBusy} onClick=${saveCsv}>${icon("save")}${t("Download CSV")}<//>
      <${Button} disabled=${!isShown} onClick=${() => print()}>${t("Print")}<//>
    <//>
    <${Form} class="card filters" onSubmit=${submit}>
      <div class="choices" role="group" aria-label=${t("Period")}>
        ${periods().map(([words, period]) => html`
          <${Button} aria-pressed=${period.from === asked.from && period.to === asked.to} onClick=${() => show(period)}>${words}<//>`)}
      </div>
      <${Field} label=${t("From")} type="date" ...${form.field("from")} />
      <${Field} label=${t("To")} type="date" ...${form.field("to")} />
      <button class="main">${t("Show")}</button>
    <//>
    <${ProblemLine} problem=${problem ?? saving.problem} />
    <div role="status">${isBusy && html`<${Empty}>${t("Counting…")}<//>`}</div>
    ${isShown && figures}`;
}

const sums = (byCurrency) =>
  Object.keys(byCurrency).length
    ? Object.entries(byCurrency).map(([currency, amount]) => html`<div>${money({ amount, currency })}</div>`)
    : "–";

const count = (heading, of) => [heading, (row) => number(of(row) ?? 0), "number"];

const sumColumns = () => [
  [t("Amount asked"), (row) => sums(row.asked), "number"],
  [t("Amount signed"), (row) => sums(row.signed), "number"],
];

const Breakdown = ({ id, title, heading, rows }) => html`
  <${Card} id=${id} title=${title}>
    <${Table} rows=${rows} columns=${[
      [heading, ({ name }) => html`<bdi>${name || t("None")}</bdi>`],
      count(t("Visits"), (row) => row.visits),
      ...["accept", "staff-approved", "reject"].map((outcome) => count(outcomes()[outcome][0], (row) => row.outcomes[outcome])),
      ...sumColumns(),
    ]} />
  <//>`;

const overrideColumns = () => [
  [t("When"), (one) => html`
    <${Button} tone="link" onClick=${() => reviewById(one.visit)}>${when(one.utc)}<//>
    <small>${parts(one.terminal, one.till, one.reference)}</small>`],
  [t("Customer ID"), (one) => html`<bdi>${one.signer}</bdi>`],
  [t("Amount"), money, "number"],
  [t("Signature"), (one) => html`
    <span class="badges">${[
      verdicts()[one.verdict] ?? [t("None"), ""],
      one.follows && [t("Overturned"), "info"],
      one.despite_suspension && [t("Signer suspended"), "bad"],
    ].filter(Boolean).map(badge)}</span>`],
  [t("Decided by"), (one) => html`<bdi>${one.operator}</bdi>`],
  [t("Supervisor"), (one) => html`<bdi>${one.supervisor ?? "–"}</bdi>`],
  [t("Reason"), (one) => html`<bdi>${one.reason}</bdi>`],
];

const caveatsOf = ({ entries, untrusted_clock, unsummed, not_synced }) => [
  ...not_synced.map(({ name, heard_until }) =>
    t("Visits at {name} may be missing. It was last heard from: {time}", { name, time: heard_until ? when(heard_until) : t("Never") })),
  entries.erased > 0 && t("Erased, and so not counted: {count}", { count: number(entries.erased) }),
  entries.void + entries.unreadable > 0 && t("Void or unreadable, and so not counted: {count}", { count: number(entries.void + entries.unreadable) }),
  unsummed > 0 && t("Amounts that could not be added up: {count}", { count: number(unsummed) }),
  untrusted_clock > 0 && t("Dated by a clock that had not been set: {count}", { count: number(untrusted_clock) }),
];

const Tile = ({ name, value, detail }) => html`<div class="card tile"><dt>${name}</dt><dd>${value}<small>${detail}</small></dd></div>`;

function Figures({ report }) {
  const { total, first_try, overrides, often_need_staff } = report;
  const listed = (columns, rows) => (rows.length ? html`<${Table} columns=${columns} rows=${rows} />` : html`<${Empty}>${t("None in this period.")}<//>`);
  return html`
    <div id="report">
      <p class="period">
        <strong>${calendarDay(report.first_day)} – ${calendarDay(report.last_day)}</strong>
        <span class="quiet">${parts(state.desk.status.name, t("Counted {time}", { time: when(report.made) }))}</span>
      </p>
      ${caveatsOf(report).filter(Boolean).map((words) => html`<${Note}>${words}<//>`)}
      <dl class="tiles">
        <${Tile} name=${t("Visits")} value=${number(total.visits)} />
        <${Tile} name=${t("Matched at the first try")} value=${first_try.rate === null ? "–" : percent(first_try.rate)}
          detail=${t("{part} of {all}", { part: number(first_try.matched), all: number(first_try.judged) })} />
        <${Tile} name=${t("Overrides")} value=${number(overrides.length)} />
        <${Tile} name=${t("Amount signed")} value=${sums(total.signed)} />
      </dl>
      ${total.visits > 0 && html`
        <${Card} id="by-day" title=${t("By day")}><${DayChart} report=${report} /><//>
        <${Card} id="by-outcome" title=${t("By outcome")}>
          <${Table} rows=${report.by_outcome.filter((row) => row.visits)} columns=${[
            [t("Outcome"), ({ key }) => outcomes()[key][0]],
            [t("Share"), (row) => html`<${ShareBar} share=${row.visits / total.visits} outcome=${row.key} />`],
            count(t("Visits"), (row) => row.visits),
            ...sumColumns(),
          ]} />
        <//>
        <${Breakdown} id="by-terminal" title=${t("By terminal")} heading=${t("Terminal")} rows=${report.by_terminal} />
        <${Breakdown} id="by-till" title=${t("By till")} heading=${t("Till")} rows=${report.by_till} />
        <${Breakdown} id="by-operator" title=${t("By operator")} heading=${t("Operator")} rows=${report.by_operator} />`}
      <${Card} id="overrides" title=${t("Overrides")}>${listed(overrideColumns(), overrides)}<//>
      <${Card} id="often" title=${t("Signers who often need staff")}>
        ${listed([
          [t("Name"), (one) => parts(one.name, one.signer)],
          count(t("Visits"), (one) => one.visits),
          count(t("Needed staff"), (one) => one.needed_staff),
        ], often_need_staff)}
      <//>
    </div>`;
}
