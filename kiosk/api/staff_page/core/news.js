// Asks the terminal for news each second, and passes it to whatever shows a visit or a signer.

import { useLayoutEffect, useRef } from "../vendor/hooks.js";
import { access, get } from "./calls.js";
import { state, update } from "./state.js";

const LOOK_EVERY_MS = 1000;

const listeners = new Set();
let wake = () => {};
let isDue = false;

const queryFor = (record) => (record.request ? ["visit", record.request.id] : ["subject", record.subject]);

// Calls `onNews` after each poll that began after `key` last changed. An earlier one may know less than the caller.
export function useNews(key, onNews, query) {
  const latest = useRef(null);
  latest.current = onNews;
  useLayoutEffect(() => {
    const listener = { query, tell: (desk) => latest.current(desk) };
    listeners.add(listener);
    return () => listeners.delete(listener);
  }, [key]);
}

// After each poll, `onNews` gets the visit or signer as it now stands, unless it was erased.
export function useWatch(record, { onNews, onErased }) {
  const query = record && queryFor(record);
  const tell = (desk) => {
    if (!query) return;
    const now = [...desk.visits, ...desk.signers].find((one) => `${queryFor(one)}` === `${query}`);
    if (now) onNews?.(now);
    else onErased();
  };
  useNews(record, tell, query);
}

export function pollNow() {
  isDue = true;
  wake();
}

export async function followTerminal(session) {
  while (access.session === session) {
    isDue = false;
    await poll();
    if (!isDue) await new Promise((resolve) => setTimeout((wake = resolve), LOOK_EVERY_MS));
  }
}

async function poll() {
  const asked = [...listeners];
  const queries = new Map(asked.filter(({ query }) => query).map(({ query }) => [`${query}`, query]));
  const session = access.session;
  const desk = await get(`desk?${new URLSearchParams([...queries.values()])}`, 10).catch(() => null);
  if (session !== access.session) return;
  if (!desk) return update({ isReached: false });
  update({ desk, isReached: true, operator: { ...state.operator, role: desk.role, powers: desk.powers } });
  for (const listener of asked) if (listeners.has(listener)) listener.tell(desk);
}
