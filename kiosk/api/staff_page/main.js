// The staff page. `core` talks to the terminal and holds the state, and `parts`, `dialogs` and
// `pages` draw it. Text only ever becomes text nodes, so nothing that anyone typed is markup.

import { access } from "./core/calls.js";
import { signOut } from "./core/session.js";
import { onUpdate, state, update } from "./core/state.js";
import { loadTexts } from "./core/texts.js";
import { Frame } from "./pages/frame.js";
import { SignIn } from "./pages/sign_in.js";
import { keepFocus } from "./parts/dialogs.js";
import { html } from "./parts/html.js";
import { render } from "./vendor/preact.js";

function draw() {
  const focused = document.activeElement;
  render(html`<${state.operator ? Frame : SignIn} />`, document.getElementById("app"));
  if (!focused.isConnected) keepFocus();
}

function followAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return update({ address: location.hash.slice(1) });
  history.replaceState(null, "", location.pathname);
  signOut();
  access.token = token;
  update({ address: "" });
}

// The second click of a double click would land on whatever the first one had opened.
function dropSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}

await loadTexts();
onUpdate(draw);
addEventListener("hashchange", followAddress);
addEventListener("click", dropSecondClick, { capture: true });
followAddress();
