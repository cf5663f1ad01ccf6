// Fields whose text outlasts an idle sign-out, and actions that run once and say why they failed.

import { pollNow, useNews } from "../core/news.js";
import { Problem } from "../core/problems.js";
import { state, update } from "../core/state.js";
import { useId, useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { html } from "./html.js";

// A form whose values are kept in `draft`, which is a dialog's or a page's.
export function formOf(draft, initial) {
  draft.values ??= { ...initial };
  const set = (changes) => {
    Object.assign(draft.values, changes);
    update();
  };
  return {
    values: draft.values,
    set,
    reset: () => set(initial),
    text: (name) => draft.values[name].trim(),
    field: (name) => ({ name, value: draft.values[name], onInput: ({ target }) => set({ [name]: target.value }) }),
    tick: (name) => ({ name, checked: draft.values[name], onInput: ({ target }) => set({ [name]: target.checked }) }),
  };
}

export const pageDraft = (name) => (state.drafts[name] ??= {});

// `run(work)` gives a handler that runs once however often it is pressed.
export function useAction() {
  const [problem, setProblem] = useState(null);
  const [isBusy, setBusy] = useState(false);
  const running = useRef(false);
  const clear = () => setProblem(null);
  useNews(problem, (desk) => problem?.isOver(desk.status) && clear());
  const run = (work) => async (event) => {
    event?.preventDefault();
    if (running.current) return;
    running.current = true;
    setBusy(true);
    clear();
    try {
      await work(event);
    } catch (error) {
      setProblem(Problem.of(error));
    } finally {
      running.current = false;
      setBusy(false);
      pollNow();
    }
  };
  return { run, problem, clear, isBusy };
}

// What `load` gives, loaded again whenever a key changes. Only the last answer counts.
export function useLoaded(load, keys) {
  const [loaded, setLoaded] = useState({ isBusy: true });
  const [round, setRound] = useState(0);
  const reload = () => setRound((before) => before + 1);
  useLayoutEffect(() => {
    let isWanted = true;
    setLoaded((before) => ({ answer: before.answer, isBusy: true }));
    load().then(
      (answer) => isWanted && setLoaded({ answer }),
      (error) => isWanted && setLoaded({ problem: Problem.of(error) }),
    );
    return () => (isWanted = false);
  }, [...keys, round]);
  useNews(loaded.problem, (desk) => loaded.problem?.isOver(desk.status) && reload());
  return { ...loaded, reload };
}

const bringIntoView = (element) => element?.scrollIntoView({ block: "nearest" });

export const ProblemLine = ({ problem }) =>
  problem && html`<p class="problem" role="alert" ref=${bringIntoView}>${problem.typed && html`<strong><bdi>${problem.typed}</bdi></strong>: `}${problem.words}</p>`;

// The browser's own checks are off, since they speak its language and not the page's.
export const Form = ({ action, onSubmit, children, ...rest }) => html`
  <form novalidate autocomplete="off" aria-busy=${action?.isBusy} onInput=${action?.clear}
    onSubmit=${onSubmit ?? ((event) => event.preventDefault())} ...${rest}>${children}</form>`;

export function Field({ label, hint, options, ...input }) {
  const id = useId();
  const common = { id, "aria-describedby": hint ? `${id}-hint` : undefined, ...input };
  return html`
    <div class="field">
      <label for=${id}>${label}</label>
      ${options
        ? html`<select ...${common}>${options.map(([value, words]) => html`<option value=${value}>${words}</option>`)}</select>`
        : html`<input maxlength="200" spellcheck=${false} ...${common} />`}
      ${hint && html`<small id="${id}-hint">${hint}</small>`}
    </div>`;
}

export const Tick = ({ label, ...input }) =>
  html`<label class="tick"><input type="checkbox" ...${input} /><span>${label}</span></label>`;

export const Button = ({ tone, children, ...rest }) =>
  html`<button type="button" class=${tone} ...${rest}>${children}</button>`;

export function required(value, code) {
  if (!value) throw new Problem(code);
  return value;
}

// A whole number from 1 to `most`, or null for an empty field.
export function typedCount(typed, most, code) {
  return typed ? required(/^\d+$/.test(typed) && typed <= most && Number(typed), code) : null;
}
