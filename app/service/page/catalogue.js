// Search the catalogue.

import { get } from "./api.js";
import { book } from "./books.js";
import { byId, element, empty, onTyped, quiet, show } from "./dom.js";
import { open, state, update, watch } from "./state.js";
import { say } from "./words.js";

export function startCatalogue() {
  const box = byId("search");
  onTyped(box, (search) => update({ search }));
  watch(["search"], () => (box.value = state.search));

  show("found", ["search"], async () => {
    const entries = await get("items", { search: state.search });
    if (!entries.length) return empty("nothingFound");
    return [quiet(say(state.search.trim() ? "matches" : "bestSellers")), ...entries.map(entryButton)];
  });
  watch(["opened"], () => byId("found").querySelectorAll(".entry").forEach(markIfOpened));
}

function entryButton(entry) {
  const button = element("button.entry", { value: entry.item_id, onclick: () => open(entry) }, book(entry));
  markIfOpened(button);
  return button;
}

function markIfOpened(button) {
  button.ariaCurrent = String(button.value === state.opened);
}
