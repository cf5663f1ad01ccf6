// Asking several people to sign, with or without a PDF, and saving the signed PDF.

import { action, byId, make } from "./page.js";
import { ask } from "./requests.js";
import { getFile, postPdf } from "./terminal.js";

const BOX = /^\d+(?:[\s,]+\d+(?:\.\d+)?){4}$/;

const addParty = () => byId("parties").append(byId("party-template").content.cloneNode(true));

function startWithTwo() {
  byId("parties").replaceChildren();
  addParty();
  addParty();
}

function placeOf(words, fields) {
  if (fields.some(({ name }) => name === words)) return { field: words };
  if (!BOX.test(words)) return { text: words };
  const [page, ...box_mm] = words.split(/[\s,]+/).map(Number);
  return { page, box_mm };
}

function partyIn({ elements: { signer, on_behalf_of, places } }, fields) {
  const named = places.value.split(";").map((words) => words.trim()).filter(Boolean);
  return {
    signer: signer.value.trim(),
    on_behalf_of: on_behalf_of.value.trim() || null,
    places: named.map((words) => placeOf(words, fields)),
  };
}

const isFilledIn = ({ elements }) => [...elements].some((input) => input.value.trim());

export async function savePdf({ request }) {
  const href = URL.createObjectURL(await getFile(`visits/${request.id}/document.pdf`));
  make("a", { href, download: `signed-${request.id.slice(0, 8)}.pdf` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

byId("joint").onsubmit = action(async (form) => {
  const [file] = form.pdf.files;
  const sent = file && (await postPdf("documents", file));
  const parties = [...byId("parties").children].filter(isFilledIn);
  await ask(form, "visits", {
    signers: parties.map((party) => partyIn(party, sent?.fields ?? [])),
    need: Number(form.need.value) || null,
    text: form.text.value.trim() || null,
    document: sent?.id,
  });
});
byId("joint").onreset = startWithTwo;
byId("add-party").onclick = addParty;
startWithTwo();
