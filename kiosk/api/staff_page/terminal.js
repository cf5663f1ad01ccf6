// Calls to the terminal. The browser keeps its token; an operator's session dies with the tab.

const TOKEN = "sigkiosk staff token";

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

export const get = (path) => call(path, {});

export const post = (path, body = {}, headers = {}) =>
  call(path, { method: "POST", body: JSON.stringify(body), headers });

export const postPdf = (path, file) =>
  call(path, { method: "POST", body: file, headers: { "Content-Type": "application/pdf" } });

export const getFile = (path) => call(path, { method: "GET" }, "blob");

async function call(path, how, form = "json") {
  const session = access.session;
  const headers = {
    Authorization: `Bearer ${access.token}`,
    "Content-Type": "application/json",
    ...how.headers,
  };
  if (session) headers["Staff-Session"] = session;
  let response, answer;
  try {
    const signal = AbortSignal.timeout(how.method ? 120_000 : 10_000);
    response = await fetch(`/v1/staff/${path}`, { ...how, headers, signal });
    answer = response.status === 204 ? null : await response[response.ok ? form : "json"]();
  } catch {
    throw new Error("The terminal does not answer.");
  }
  // An answer that arrives after signing out must not put anything back on the page.
  if (session !== access.session) throw new Error("You were signed out.");
  if (response.ok) return answer;
  if (answer.error === "not-signed-in") access.onLost("You were signed out. Sign in again.");
  if (answer.error === "bad-token" || answer.error === "wrong-scope") {
    access.token = null;
    access.onLost("That is not a staff token of this terminal, or it was revoked.");
  }
  throw Object.assign(new Error(answer.message), { code: answer.error });
}
