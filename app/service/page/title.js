// Show the open item, with its key phrases highlighted, and its similar items.

import { get, preview } from "./api.js";
import { badge, byId, element, empty, hitRow, segments, show } from "./dom.js";
import { blockButton, pinButton } from "./editors.js";
import { state, update, watch } from "./state.js";
import { say } from "./words.js";

const NEIGHBOURS = 6;

export function startTitle() {
  segments("kinds", "kind");
  watch(["opened"], () => (byId("alike").hidden = state.opened === null));
  show("title", ["opened"], async () => {
    if (state.opened === null) return empty("titleHint");
    const [item, editors] = await Promise.all([get("item", { item: state.opened }), get("editors")]);
    return described(item, editors);
  });
  show("neighbours", ["opened", "kind"], () => state.opened !== null && neighbours(state));
  // Scroll to a newly opened item. On a phone the panels are stacked, so the item may be off
  // screen.
  let seen = state.opened;
  byId("title").addEventListener("shown", ({ target }) => {
    const { top } = target.getBoundingClientRect();
    if (seen !== state.opened && state.opened !== null && (top < 0 || top > innerHeight / 2)) target.scrollIntoView();
    seen = state.opened;
  });
}

function described({ item_id, title, available, facts, texts, phrases }, { block }) {
  const { title: heading = [title], ...prose } = texts;
  const rows = Object.entries({ ...facts, id: item_id }).map(([name, value]) => [
    element("dt", {}, say(name)),
    element("dd", {}, value.replaceAll("|", " / ")),
  ]);
  const label = element("span.quiet", {}, say("phrases"));
  return [
    element(
      "div.bar",
      {},
      element("h3", {}, marked(heading), !available && badge("unavailable"), block.includes(item_id) && badge("blocked")),
      blockButton(item_id, block.includes(item_id)),
    ),
    element("dl", {}, rows),
    ...Object.values(prose).map((pieces) => element("p.text", {}, marked(pieces))),
    phrases.length && element("div.chips", {}, label, phrases.map(phraseButton)),
  ];
}

/** Highlight the key phrases. `pieces` alternates between plain text and phrases, starting with plain text. */
function marked(pieces) {
  return pieces.map((piece, place) => (place % 2 ? element("mark", {}, piece) : piece));
}

function phraseButton(phrase) {
  return element("button.phrase", { onclick: () => update({ search: phrase }) }, phrase);
}

async function neighbours({ opened, kind, language }) {
  const { items } = await preview("similar", { item: opened, kind, language, k: NEIGHBOURS });
  return items.length ? element("ol.hits", {}, items.map((hit) => hitRow(hit, pinButton(opened, hit)))) : empty("noList");
}
