// Show the open item, with its key phrases highlighted, and its similar items.

import { entriesOf, get, preview } from "./api.js";
import { blockButton, unblockButton } from "./blocks.js";
import { cover } from "./books.js";
import { badge, byId, element, empty, hitRow, segments, show } from "./dom.js";
import { pinBar, pinButton } from "./pins.js";
import { state, update, watch } from "./state.js";
import { nameOf, say } from "./words.js";

const NEIGHBOURS = 6;

export function startTitle() {
  segments("kinds", "kind");
  watch(["opened"], () => (byId("alike").hidden = state.opened === null));
  show("title", ["opened"], async () => {
    if (state.opened === null) return empty("titleHint");
    return described(await get("item", { item: state.opened }));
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

function described(item) {
  const { item_id, title, image, available, blocked, facts, texts, phrases } = item;
  const { title: heading = [title], ...prose } = texts;
  const rows = Object.entries({ ...facts, item_id }).map(([name, value]) => [
    element("dt", {}, nameOf("column", name)),
    element("dd", {}, value.replaceAll("|", " / ")),
  ]);
  const label = element("span.quiet", {}, say("phrases"));
  return [
    element(
      "div.bar",
      {},
      element("h3", {}, marked(heading), !available && badge("unavailable"), blocked && badge("blocked")),
      blocked ? unblockButton(item, "opened") : blockButton(item_id, "opened"),
    ),
    element("div.facts", {}, cover(image), element("dl", {}, rows)),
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
  const [{ items }, entries] = await Promise.all([preview("similar", { item: opened, kind, language, k: NEIGHBOURS }), entriesOf([opened])]);
  const source = entries.get(opened);
  const rows = items.map((hit) => hitRow(hit, pinButton(source, hit, `neighbours/${encodeURIComponent(hit.item_id)}`)));
  return [rows.length ? element("ol.hits", { key: "neighbours" }, rows) : empty("noList"), pinBar(source, "neighbours/another")];
}
