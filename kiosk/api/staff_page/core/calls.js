// Calls to the terminal. The browser keeps its token; an operator's session dies with the tab.

import { Problem } from "./problems.js";
import { language } from "./texts.js";

const TOKEN = "sigkiosk staff token";
const LOST = ["not-signed-in", "bad-token", "wrong-scope"];

export const access = {
  session: null,
  onLost: () => {},
  get token() {
    return localStorage.getItem(TOKEN);
  },
  set token(token) {
    if (token) localStorage.setItem(TOKEN, token);
    else localStorage.removeItem(TOKEN);
  },
};

export const get = (path, patienceS = 120) => call(path, { method: "GET", patienceS });

export const post = (path, body = {}, headers = {}) =>
  call(path, { method: "POST", body: JSON.stringify(body), headers, ifSilent: "no-answer" });

// Ids and names travel in bodies, since addresses get logged. So some calls post, and only read.
export const lookUp = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });

export const postPdf = (path, file) =>
  call(path, { method: "POST", body: file, headers: { "Content-Type": "application/pdf" } });

// Saves an answer as a file. With a body, the call is a POST.
export async function save(name, path, body, headers) {
  const file = await call(path, { method: body ? "POST" : "GET", body: JSON.stringify(body), headers, form: "blob" });
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

async function call(path, { method, body, headers, form = "json", patienceS = 120, ifSilent = "unreachable" }) {
  const session = access.session;
  headers = {
    Authorization: `Bearer ${access.token}`,
    "Accept-Language": language,
    "Content-Type": "application/json",
    ...(session && { "Staff-Session": session }),
    ...headers,
  };
  let response, answer;
  try {
    const signal = AbortSignal.timeout(patienceS * 1000);
    response = await fetch(`/v1/staff/${path}`, { method, body, headers, signal });
    answer = response.status === 204 ? null : await response[response.ok ? form : "json"]();
  } catch {
    throw new Problem(ifSilent);
  }
  // An answer that arrives after signing out must not put anything back on the page.
  if (session !== access.session) throw new Problem("not-signed-in");
  if (response.ok) return answer;
  const problem = new Problem(answer.error, answer);
  if (LOST.includes(problem.code)) access.onLost(problem);
  throw problem;
}
