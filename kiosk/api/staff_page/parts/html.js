// Templates, and the few pieces of text and colour that every view uses.

import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

export const html = htm.bind(h);

// Each part keeps its own direction, so a right-to-left name cannot reorder an amount.
export const parts = (...texts) =>
  texts.filter(Boolean).map((text, at) => html`${at ? " · " : ""}<bdi>${text}</bdi>`);

export const badge = ([words, tone = ""]) => html`<span class="badge ${tone}">${words}</span>`;

export const Note = ({ tone = "caution", role, children }) =>
  html`<div class="note ${tone}" role=${role}>${children}</div>`;

export const Empty = ({ children }) => html`<p class="empty">${children}</p>`;

// Rows of a name and its value. Those with no value are left out.
export const Facts = ({ rows }) => html`
  <dl class="facts">
    ${rows.filter(([, value]) => value).map(([name, value]) => html`<div><dt>${name}</dt><dd dir="auto">${value}</dd></div>`)}
  </dl>`;

export const Card = ({ id, title, aside, children }) => html`
  <section class="card" id=${id} aria-labelledby="${id}-title">
    <div class="card-top"><h2 id="${id}-title">${title}</h2>${aside}</div>
    ${children}
  </section>`;

export const PageTop = ({ title, children }) =>
  html`<div class="page-top"><h1 tabindex="-1">${title}</h1><div class="buttons">${children}</div></div>`;

// `columns` are [heading, what a row shows, class]. On a phone each row becomes a block, labelled from `data-label`.
export const Table = ({ columns, rows }) => html`
  <table>
    <thead><tr>${columns.map(([heading, , kind]) => html`<th scope="col" class=${kind}>${heading}</th>`)}</tr></thead>
    <tbody>
      ${rows.map((row) => html`
        <tr>${columns.map(([heading, cell, kind]) => html`<td class=${kind} data-label=${heading}><div>${cell(row)}</div></td>`)}</tr>`)}
    </tbody>
  </table>`;

const ICONS = {
  pen: "M3 17c3-1 4-10 7-10s-3 11 0 11c2 0 3-5 5-5s0 4 2 4c1 0 2-1 4-2",
  today: "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
  visits: "M8 6h13M8 12h13M8 18h13M3 6h1M3 12h1M3 18h1",
  signers: "M12 12a4 4 0 100-8 4 4 0 000 8zM4 21c0-4 4-6 8-6s8 2 8 6",
  report: "M4 20h17M7 16v-5M12 16V5M17 16V8",
  fleet: "M3 9l9-5 9 5zM6 12v5M12 12v5M18 12v5M3 20h18",
  play: "M7 5l12 7-12 7z",
  save: "M12 4v11M7 11l5 5 5-5M5 20h14",
};

export const icon = (name) => html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;
