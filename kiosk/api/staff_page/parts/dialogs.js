// Dialogs. Each is made for one visit or signer and dropped when it closes, so that a slow answer
// can never reach another customer's dialog.

import { access } from "../core/calls.js";
import { useWatch } from "../core/news.js";
import { Problem } from "../core/problems.js";
import { state, update } from "../core/state.js";
import { t } from "../core/texts.js";
import { useId, useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { Button, Form, ProblemLine, formOf, useAction } from "./forms.js";
import { html } from "./html.js";
import { notify } from "./notices.js";

let opened = 0;

// `View` gets the props, and `dialog`: its `draft`, `close` and `isOpen`.
export function openDialog(View, props = {}) {
  const dialog = {
    key: ++opened,
    View,
    props,
    draft: {},
    isOpen: () => state.dialogs.includes(dialog),
    close: () => update({ dialogs: state.dialogs.filter((one) => one !== dialog) }),
  };
  update({ dialogs: [...state.dialogs, dialog] });
}

export const OpenDialogs = () =>
  state.dialogs.map((dialog) => html`<${dialog.View} key=${dialog.key} dialog=${dialog} ...${dialog.props} />`);

// It closes by itself if its `record`, a visit or a signer, is erased.
export function Dialog({ dialog, record, title, kind = "small", top, children, ...rest }) {
  const [element, titleId] = [useRef(null), useId()];
  useWatch(record, { onErased: dialog.close });
  useLayoutEffect(() => {
    const shown = element.current;
    shown.showModal();
    return () => {
      shown.close();
      queueMicrotask(keepFocus);
    };
  }, []);
  // A form's first field takes the focus. Otherwise the title does, so that a stray Enter decides nothing.
  return html`
    <dialog ref=${element} class=${kind} aria-labelledby=${titleId} onClose=${({ target }) => target.isConnected && dialog.close()} ...${rest}>
      <div class="dialog-top"><h2 id=${titleId} tabindex="-1">${title}</h2>${top}</div>
      ${children}
    </dialog>`;
}

// For when what had the focus has left the page, such as the button of a visit that is now decided.
export function keepFocus() {
  if (document.activeElement !== document.body) return;
  [...document.querySelectorAll("h1, dialog h2")].pop()?.focus({ preventScroll: true });
}

// Does `work`. If that fails after the dialog was closed, a notice says so.
export async function evenIfClosed(dialog, record, title, work) {
  const session = access.session;
  try {
    await work();
  } catch (error) {
    // After signing out, a notice would put the name back on the page.
    if (dialog.isOpen() || access.session !== session) throw error;
    notify({ record, title, words: t("This failed. {why}", { why: Problem.of(error).words }), tone: "bad" });
  }
}

// Asks before `act` is done to a record. `content` and `act` get the form, which starts from `fields`.
// With `hasChanged`, it can no longer be done once the record is not as it was shown.
export const confirmFirst = (record, how) => openDialog(Confirm, { record, ...how });

function Confirm({ dialog, record, title, subject, content, fields = {}, verb, tone = "main", act, hasChanged }) {
  const [form, action] = [formOf(dialog.draft, fields), useAction()];
  const [isStale, setStale] = useState(false);
  useWatch(record, { onNews: (now) => !action.isBusy && hasChanged?.(now) && setStale(true), onErased: dialog.close });
  const confirm = action.run(() => evenIfClosed(dialog, record, subject, async () => {
    await act(form);
    dialog.close();
  }));
  return html`
    <${Dialog} id="confirm" dialog=${dialog} title=${title}>
      <${Form} action=${action} class="dialog-body">
        <p class="subject">${subject}</p>
        ${content(form)}
        <${ProblemLine} problem=${isStale ? new Problem("changed") : action.problem} />
        <div class="buttons end">
          <${Button} onClick=${dialog.close}>${t("Back")}<//>
          <${Button} tone=${tone} disabled=${isStale} onClick=${confirm}>${verb}<//>
        </div>
      <//>
    <//>`;
}
