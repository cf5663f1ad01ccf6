// Numbers, amounts and times, as the page's language writes them.

import { Problem } from "./problems.js";
import { language } from "./texts.js";

const formats = new Map();

// Making a format takes far longer than using one.
function formatOf(Kind, options) {
  const key = JSON.stringify([Kind.name, language, options]);
  const locale = navigator.languages.find((one) => one.startsWith(language)) ?? language;
  if (!formats.has(key)) formats.set(key, new Kind(locale, options));
  return formats.get(key);
}

const moment = (options) => (utc) => formatOf(Intl.DateTimeFormat, options).format(new Date(utc));

export const when = moment({ dateStyle: "medium", timeStyle: "short" });
export const dayOf = moment({ dateStyle: "medium" });
export const timeOf = moment({ timeStyle: "short" });

// For a day with no time, such as 2027-03-01, which is the same day in every zone.
export const calendarDay = moment({ dateStyle: "medium", timeZone: "UTC" });
export const shortDay = moment({ day: "numeric", month: "short", timeZone: "UTC" });

export const isoDay = (date) =>
  new Date(Date.UTC(date.getFullYear(), date.getMonth(), date.getDate())).toISOString().slice(0, 10);

export const number = (value, places = 0) =>
  formatOf(Intl.NumberFormat, { minimumFractionDigits: places, maximumFractionDigits: places }).format(value);

export const percent = (share) =>
  formatOf(Intl.NumberFormat, { style: "percent", maximumFractionDigits: 1 }).format(share);

export function ago(seconds) {
  const [unit, size] = [["day", 86_400], ["hour", 3600], ["minute", 60]].find(([, one]) => seconds >= one) ?? ["second", 1];
  return formatOf(Intl.RelativeTimeFormat, {}).format(-Math.floor(seconds / size), unit);
}

// The amount stays a string, which Intl writes digit for digit.
export const money = ({ amount, currency }) =>
  [amount && number(amount, amount.split(".")[1]?.length), amount && currency].filter(Boolean).join("\u00a0");

const PLAIN = /^(?<whole>-?\d{1,15})(?:[.,](?<fraction>\d{1,4}))?$/;
const GROUPED = /^(?<whole>-?[1-9]\d{0,2}(?<gap>[.,'’\s])\d{3}(?:\k<gap>\d{3}){0,3})(?:(?!\k<gap>)[.,](?<fraction>\d{1,4}))?$/;

// The amount that a teller typed, in the API's form. "1,250" is refused, since it can be read in two ways.
export function typedAmount(typed, currency) {
  const [plain, grouped] = [PLAIN.exec(typed), GROUPED.exec(typed)];
  if (!plain && !grouped) throw new Problem("bad-amount");
  if (plain && grouped && !hasThousandths(currency, grouped.groups.gap)) throw new Problem("unclear-amount");
  const { whole, fraction } = (plain ?? grouped).groups;
  return whole.replace(/[^-\d]/g, "") + (fraction ? `.${fraction}` : "");
}

const hasThousandths = (currency, point) =>
  Boolean(currency) && number(0.5, 1).includes(point) &&
  formatOf(Intl.NumberFormat, { style: "currency", currency }).resolvedOptions().maximumFractionDigits === 3;
