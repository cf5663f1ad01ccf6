// What is around every page: the way to the others, the terminal's state, and who is signed in.

import { signOut, stayIn } from "../core/session.js";
import { state } from "../core/state.js";
import { t } from "../core/texts.js";
import { Dialog, OpenDialogs } from "../parts/dialogs.js";
import { Button } from "../parts/forms.js";
import { html, icon } from "../parts/html.js";
import { LanguageChoice } from "../parts/language.js";
import { Notices } from "../parts/notices.js";
import { TerminalState, TerminalWarnings } from "../parts/terminal_state.js";
import { needsStaff } from "../parts/wording.js";
import { useLayoutEffect } from "../vendor/hooks.js";
import { Fleet } from "./fleet.js";
import { Report } from "./report.js";
import { Signer } from "./signer.js";
import { Signers } from "./signers.js";
import { Today } from "./today.js";
import { Visits } from "./visits.js";

const pages = () => [
  ["today", t("Today"), Today],
  ["visits", t("Visits"), Visits],
  ["signers", t("Signers"), Signers],
  ["report", t("Report"), Report],
  ["fleet", t("Terminals"), Fleet],
];

const roles = () => ({ teller: t("Teller"), supervisor: t("Supervisor"), auditor: t("Auditor") });

const focusHeading = () => document.querySelector("h1").focus({ preventScroll: true });

export function Frame() {
  const { desk, operator, address } = state;
  const [asked, subject] = address.split("/");
  const [current, heading, Page] = pages().find(([name]) => name === asked) ?? pages()[0];
  const waiting = desk ? desk.open.filter(needsStaff).length + desk.older_refers : 0;
  document.title = `${waiting ? `(${waiting}) ` : ""}${heading} · ${t("Signature desk")}`;
  useLayoutEffect(() => {
    scrollTo(0, 0);
    focusHeading();
  }, [address]);
  return html`
    <header class="side">
      <${Button} tone="skip" onClick=${focusHeading}>${t("Skip to the page")}<//>
      <div class="brand">${icon("pen")}<div><strong>${t("Signature desk")}</strong><small>${desk?.status.name}</small></div></div>
      <nav>
        ${pages().map(([name, words]) => html`
          <a href="#${name}" aria-current=${name === current ? "page" : undefined}>
            ${icon(name)}<span>${words}</span>${name === "today" && waiting > 0 && html`<span class="count">${waiting}</span>`}
          </a>`)}
      </nav>
      <${TerminalState} />
      <div class="operator">
        <div><strong><bdi>${operator.name}</bdi></strong><small>${roles()[operator.role]}</small></div>
        <${LanguageChoice} />
        <${Button} onClick=${signOut}>${t("Sign out")}<//>
      </div>
    </header>
    <main>
      <${TerminalWarnings} />
      ${current === "signers" && subject ? html`<${Signer} key=${subject} subject=${subject} />` : html`<${Page} />`}
      <${Notices} />
    </main>
    <${OpenDialogs} />
    ${state.idleLeftS && html`<${IdleWarning} />`}`;
}

const stay = () => stayIn().catch(() => {});

const IdleWarning = () => html`
  <${Dialog} id="idle" role="alertdialog" aria-describedby="idle-words" dialog=${{ close: stay }} title=${t("Are you still there?")}>
    <div class="dialog-body">
      <p id="idle-words">${t("You will be signed out in {seconds} s. What you typed is kept for when you sign in again.", { seconds: state.idleLeftS })}</p>
      <div class="buttons end">
        <${Button} onClick=${signOut}>${t("Sign out")}<//>
        <${Button} tone="main" autofocus onClick=${stay}>${t("Stay signed in")}<//>
      </div>
    </div>
  <//>`;
