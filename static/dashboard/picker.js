// The Studio's voice picker.

import { dock } from "./player.js";
import { part, settled } from "./server.js";

export function pickVoices(dialog, choose) {
  const filters = dialog.querySelector("form");
  const results = dialog.querySelector(".results");
  const find = (more, signal) => part("/dashboard/studio/picker", [...new FormData(filters), ...more], signal);
  const complain = (error) => {
    if (error.name === "AbortError") return;
    results.replaceChildren(Object.assign(document.createElement("li"), { className: "row error", textContent: error.message }));
  };
  const search = settled((signal) => find([], signal).then((rows) => results.replaceChildren(rows), complain), 120);

  async function showMore(button) {
    const rows = await find([["cursor", button.dataset.cursor]]);
    const first = rows.querySelector("button");
    button.closest("li").replaceWith(rows);
    first?.focus();
  }

  filters.addEventListener("input", search);
  filters.addEventListener("submit", (event) => event.preventDefault());
  dialog.addEventListener("close", () => dialog.contains(dock.source) && dock.close());
  results.addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (button?.dataset.cursor) showMore(button).catch(complain);
    if (button?.dataset.voice) {
      dialog.close();
      choose(button.dataset.voice);
    }
  });
  return () => {
    if (!results.children.length) search();
    dialog.showModal();
  };
}
