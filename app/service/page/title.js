// One title, with its key phrases marked, and its neighbours.

import { get } from "./api.js";
import { badge, byId, element, empty, hitRow, segments, show } from "./dom.js";
import { state, update, watch } from "./state.js";
import { say } from "./words.js";

const NEIGHBOURS = 6;

export function startTitle() {
  segments("kinds", "kind");
  watch(["opened"], () => (byId("alike").hidden = state.opened === null));
  show("title", ["opened"], async () =>
    state.opened === null ? empty("titleHint") : described(await get("item", { item: state.opened })),
  );
  show("neighbours", ["opened", "kind"], () => state.opened !== null && neighbours(state));
}

function described({ item_id, title, available, facts, texts, phrases }) {
  const { title: heading = [title], ...prose } = texts;
  const rows = Object.entries({ ...facts, id: item_id }).map(([name, value]) => [
    element("dt", {}, say(name)),
    element("dd", {}, value.replaceAll("|", " / ")),
  ]);
  const label = element("span.quiet", {}, say("phrases"));
  return [
    element("h3", {}, marked(heading), !available && badge("unavailable")),
    element("dl", {}, rows),
    ...Object.values(prose).map((pieces) => element("p.text", {}, marked(pieces))),
    phrases.length && element("div.chips", {}, label, phrases.map(phraseButton)),
  ];
}

function marked(pieces) {
  return pieces.map((piece, place) => (place % 2 ? element("mark", {}, piece) : piece));
}

function phraseButton(phrase) {
  return element("button.phrase", { onclick: () => update({ search: phrase }) }, phrase);
}

async function neighbours({ opened, kind, language }) {
  const { items } = await get("similar", { item: opened, kind, language, k: NEIGHBOURS });
  return items.length ? element("ol.hits", {}, items.map((hit) => hitRow(hit))) : empty("noList");
}
