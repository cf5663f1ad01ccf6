// The report's two charts. Both are plain boxes, so they fit any width and print.

import { number, percent, shortDay } from "../core/formats.js";
import { t } from "../core/texts.js";
import { html } from "./html.js";
import { outcomes } from "./wording.js";

const DAY_MS = 86_400_000;
const MOST_COLUMNS = 62;
const MOST_LABELS = 6;

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

// Each column is a day or, in a long period, as many days as make them fit.
function columnsOf({ first_day: from, last_day: to, by_day }) {
  const dayIndex = (day) => (Date.parse(day) - Date.parse(from)) / DAY_MS;
  const span = Math.ceil((dayIndex(to) + 1) / MOST_COLUMNS);
  const columns = Array.from({ length: Math.floor(dayIndex(to) / span) + 1 }, (_, at) =>
    ({ start: Date.parse(from) + at * span * DAY_MS, rows: [] }));
  for (const row of by_day) columns[Math.floor(dayIndex(row.key) / span)].rows.push(row);
  return { span, columns };
}

// A round number, so that the line at half of it is one too.
function roundUp(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return [2, 4, 6, 8, 10].map((step) => step * power).find((top) => top >= most);
}

export function DayChart({ report }) {
  const { span, columns } = columnsOf(report);
  const series = [["accept", "good"], ["staff-approved", "info"], ["reject", "bad"]];
  const totalOf = ({ rows }) => sum(rows.map((row) => row.visits));
  const top = roundUp(Math.max(...columns.map(totalOf)));
  const labelEvery = Math.ceil(columns.length / MOST_LABELS);
  const draw = (column, at) => {
    const counts = series.map(([outcome, tone]) => [sum(column.rows.map((row) => row.outcomes[outcome] ?? 0)), tone]);
    counts.push([totalOf(column) - sum(counts.map(([count]) => count)), "other"]);
    return html`
      <div class="column" title="${shortDay(column.start)}: ${number(totalOf(column))}">
        ${counts.map(([count, tone]) => html`<span class="fill ${tone}" style=${{ height: `${(100 * count) / top}%` }} />`)}
        ${at % labelEvery === 0 && html`<small>${shortDay(column.start)}</small>`}
      </div>`;
  };
  const described = columns.filter(totalOf).map((column) => `${shortDay(column.start)}: ${totalOf(column)}`).join("; ");
  return html`
    <div class="day-chart" role="img" aria-label=${described}>
      <div class="axis">${[top, top / 2, 0].map((count) => html`<small>${number(count)}</small>`)}</div>
      <div class="columns">${columns.map(draw)}</div>
    </div>
    <div class="legend">
      ${series.map(([outcome, tone]) => html`<span class=${tone}>${outcomes()[outcome][0]}</span>`)}
      <span class="other">${t("Other")}</span>
      ${span > 1 && html`<small>${t("Days in each column: {count}", { count: span })}</small>`}
    </div>`;
}

export function ShareBar({ share, outcome }) {
  const tone = { accept: "good", "staff-approved": "info", reject: "bad" }[outcome] ?? "other";
  return html`
    <span class="share"><span class="track"><span class="fill ${tone}" style=${{ width: `${100 * share}%` }} /></span>${percent(share)}</span>`;
}
