// Keeps whatever shows a visit or a signer up to date, for as long as it is on the page.

import { get } from "./terminal.js";

const watches = new Set();

const queryFor = (record) => (record.request ? ["visit", record.request.id] : ["subject", record.subject]);

// After each poll, `onNews` gets the record as it now stands. If it was erased, the element goes.
export const watch = (element, record, { onNews, onErased = () => element.remove() } = {}) =>
  watches.add({ element, query: queryFor(record), onNews, onErased });

export async function pollDesk() {
  for (const one of watches) if (!one.element.isConnected) watches.delete(one);
  // A watch that begins during this poll may know more than the answer does, so it waits.
  const asked = [...watches];
  const desk = await get(`desk?${new URLSearchParams(asked.map(({ query }) => query))}`);
  const records = new Map([...desk.visits, ...desk.signers].map((one) => [`${queryFor(one)}`, one]));
  for (const { element, query, onNews, onErased } of asked) {
    if (!element.isConnected) continue;
    if (records.has(`${query}`)) onNews?.(records.get(`${query}`));
    else onErased();
  }
  return desk;
}
