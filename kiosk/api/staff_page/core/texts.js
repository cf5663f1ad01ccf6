// Our own texts, in the language that this browser chose, or else in the terminal's.

const CHOICE = "sigkiosk staff language";

export const LANGUAGES = {
  en: "English", de: "Deutsch", es: "Español", fr: "Français", it: "Italiano", pt: "Português",
};

export let language = "en";
let texts = new Map();

export async function loadTexts(chosen = localStorage.getItem(CHOICE)) {
  const answer = await (await fetch(`texts.json?language=${chosen ?? ""}`)).json();
  if (chosen) localStorage.setItem(CHOICE, chosen);
  language = document.documentElement.lang = answer.language;
  texts = new Map(Object.entries(answer.texts));
}

// For a fixed sentence that the terminal sends in English.
export const translated = (english) => texts.get(english) ?? english;

// The catalogues' test looks for calls of this, so the English is always one string in double quotes.
export const t = (english, fields = {}) => translated(english).replace(/{(\w+)}/g, (_, name) => fields[name]);
