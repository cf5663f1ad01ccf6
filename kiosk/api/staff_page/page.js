// Building blocks. Text only ever becomes text nodes, so nothing that anyone typed is markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const badge = ([words, tone]) => make("span", { className: `badge ${tone}` }, words);

export const warning = (...content) => make("p", { className: "warning", role: "alert" }, ...content);

export const row = (title, details, ...rest) =>
  make(
    "li",
    {},
    make(
      "div",
      { className: "who" },
      make("strong", {}, ...title),
      make("small", { className: "quiet" }, ...details),
    ),
    ...rest,
  );

// Each part keeps its own direction, so a right-to-left name cannot reorder an amount.
export const parts = (...texts) =>
  texts.filter(Boolean).flatMap((text, at) => [at ? " · " : "", make("bdi", {}, text)]);

export const when = (utc) =>
  new Date(utc).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

// A form's fields, without the empty ones.
export const filledIn = (form) =>
  Object.fromEntries(
    [...new FormData(form)].map(([name, text]) => [name, text.trim()]).filter(([, text]) => text),
  );

export function showProblem(card, message) {
  const line = card.querySelector(".problem");
  line.textContent = message.charAt(0).toUpperCase() + message.slice(1);
  if (message) line.scrollIntoView({ block: "nearest" });
}

// A handler that runs once however often it is clicked, and shows a failure on its own card.
export const action = (work) => async (event) => {
  event.preventDefault();
  const card = event.target.closest(".card");
  if (card.ariaBusy) return;
  card.ariaBusy = "true";
  showProblem(card, "");
  try {
    await work(event.target);
  } catch (error) {
    if (card.checkVisibility()) showProblem(card, error.message);
  } finally {
    card.ariaBusy = null;
  }
};

export const button = (label, onclick, className = "") => make("button", { className, onclick }, label);

// The second click of a double click would land on whatever the first one had opened.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });
