// Messages above the lists, for what staff must hear of after its dialog has closed.

import { button, byId, make } from "./page.js";
import { watch } from "./watch.js";

const MAX_NOTICES = 5;

// It stays until it is dismissed, newer ones push it out, or the visit or signer is erased.
export function notify(record, ...content) {
  const notice = make(
    "li",
    { className: "warning" },
    make("span", {}, ...content),
    button("Dismiss", () => notice.remove()),
  );
  byId("notices").prepend(notice);
  byId("notices").children[MAX_NOTICES]?.remove();
  notice.scrollIntoView({ block: "nearest" });
  watch(notice, record);
}
