// Search the catalogue.

import { get } from "./api.js";
import { badge, byId, element, empty, quiet, show } from "./dom.js";
import { open, state, update, watch } from "./state.js";
import { say } from "./words.js";

export function startCatalogue() {
  const box = byId("search");
  // Do not search while an input method, such as Zhuyin, is still composing a character.
  box.oninput = (event) => {
    if (!event.isComposing) update({ search: box.value });
  };
  box.addEventListener("compositionend", () => update({ search: box.value }));
  watch(["search"], () => (box.value = state.search));

  show("found", ["search"], async () => {
    const entries = await get("items", { search: state.search });
    if (!entries.length) return empty("nothingFound");
    return [quiet(say(state.search.trim() ? "matches" : "bestSellers")), ...entries.map(entryButton)];
  });
  watch(["opened"], () => byId("found").querySelectorAll(".entry").forEach(markIfOpened));
}

function entryButton(entry) {
  const button = element(
    "button.entry",
    { value: entry.item_id, onclick: () => open(entry) },
    entry.title,
    !entry.available && badge("unavailable"),
    entry.near && badge("nearMatch"),
    element("span.quiet", {}, entry.author.replaceAll("|", " / ")),
    element("span.quiet.edition", {}, entry.edition),
  );
  markIfOpened(button);
  return button;
}

function markIfOpened(button) {
  button.ariaCurrent = String(button.value === state.opened);
}
