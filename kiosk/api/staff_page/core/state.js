// What the whole page shares. Each change draws the page again, at once.

// What belongs to one operator's time at the desk.
export const freshWork = () => ({ desk: null, isReached: true, dialogs: [], notices: [], drafts: {} });

export const state = { address: "", operator: null, whySignedOut: null, idleLeftS: null, ...freshWork() };

let draw = () => {};

export const onUpdate = (listener) => (draw = listener);

export function update(changes = {}) {
  Object.assign(state, changes);
  draw();
}

// These only hide what the terminal would refuse.
export const mayAct = () => state.operator.powers.includes("act");
export const maySupervise = () => state.operator.powers.includes("supervise");
export const mayUsePad = () => mayAct() && state.desk?.status.has_screen !== false;
