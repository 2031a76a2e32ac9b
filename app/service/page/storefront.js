// The Storefront view: show a page of shelves as a shopper would see it, with filters and sliders.

import { countMeeting, entriesOf, preview } from "./api.js";
import { blockButton } from "./blocks.js";
import { cover, hasCovers } from "./books.js";
import { byId, element, empty, fault, menu, quiet, removeButton, show, titleButton } from "./dom.js";
import { pinBar, pinButton } from "./pins.js";
import { state, update, watch } from "./state.js";
import { nameOf, say } from "./words.js";

export function startStorefront() {
  menu(byId("placement"), "placement", state.model.placements);
  show("columns", [], () => state.model.columns.map((name) => new Option(`${nameOf("column", name)}=`)));
  byId("filter").onsubmit = addCondition;
  show("conditions", ["where"], () => [...state.model.where.map(shopConditionChip), ...state.where.map(conditionChip)]);
  for (const dial of ["variety", "novelty"]) {
    byId(dial).onchange = ({ target }) => update({ [dial]: Number(target.value) });
    watch([dial], () => (byId(dial).value = state[dial]));
  }
  const keys = ["view", "placement", "customer", "visit", "opened", "search", "where", "draft"];
  show("shelves", [...keys, "method", "approach", "variety", "novelty"], () => state.view === "storefront" && shelves());
}

/** Add the typed condition, once the service has accepted it. */
async function addCondition(event) {
  event.preventDefault();
  const condition = byId("condition").value.trim();
  if (!condition) return;
  byId("refused").replaceChildren();
  try {
    await countMeeting([condition]);
    update({ where: [...new Set([...state.where, condition])] });
    if (byId("condition").value.trim() === condition) event.target.reset();
  } catch (error) {
    byId("refused").replaceChildren(fault(error));
  }
}

function shopConditionChip(condition) {
  return element("span.chip.quiet", {}, say("shopCondition", { condition }));
}

function conditionChip(condition) {
  const remove = () => update({ where: state.where.filter((other) => other !== condition) });
  return element("span.chip", {}, condition, removeButton(condition, remove));
}

/**
 * Return the request fields that say what the page is about. The visit's items are sent as the cart
 * on the cart page, and as viewed items elsewhere.
 */
function subject() {
  const { placement, visit, opened, search } = state;
  if (placement === "cart") return { items: visit };
  const actions = visit.map((item) => ({ item }));
  if (placement === "search") return { actions, search };
  return { actions, items: opened === null || ["home", "email"].includes(placement) ? [] : [opened] };
}

async function shelves() {
  const { placement, customer, opened, method, approach, variety, novelty, language, draft, model } = state;
  if (placement === "product" && opened === null) return empty("productHint");
  // A request's conditions replace the shop's own, so send both.
  const where = [...model.where, ...state.where];
  const fields = ["author", "price", ...(hasCovers() ? ["image"] : [])];
  const asked = { placement, customer, ...subject(), method, approach, variety, novelty, language, where, fields };
  const [served, boosted, source] = await Promise.all([
    preview("shelves", asked),
    draft && preview("preview", { ...asked, boost: draft.boost }),
    placement === "product" && entriesOf([opened]).then((entries) => entries.get(opened)),
  ]);
  const page = (boosted ?? served).shelves;
  if (boosted) markMoves(page, served.shelves);
  const isUnchanged = boosted && page.every(({ items }) => items.every((hit) => !hit.move));
  return [
    source && pinBar(source, "pin-bar"),
    isUnchanged && element("p.note", {}, say("draftIdle")),
    ...(page.length ? page.map((one) => shelf(one, source)) : [empty("noList")]),
  ];
}

/** Give each hit of a previewed page a `move`, if the boost brought the hit onto its shelf or changed its place. */
function markMoves(previewed, served) {
  for (const { shelf: name, items } of previewed) {
    const before = served.find((one) => one.shelf === name)?.items.map((hit) => hit.item_id) ?? [];
    items.forEach((hit, place) => {
      const rise = before.indexOf(hit.item_id) - place;
      if (!before.includes(hit.item_id)) hit.move = element("span.badge.move.active", {}, say("newHere"));
      else if (rise > 0) hit.move = element("span.badge.move.active", {}, `↑ ${rise}`);
      else if (rise < 0) hit.move = element("span.badge.move", {}, `↓ ${-rise}`);
    });
  }
}

function shelf({ shelf: name, title, items }, source) {
  const key = `${state.placement} ${name}`;
  const cards = items.map((hit, place) => card(hit, source, `${key}/${place}`));
  return element("section.shelf", {}, element("h3", {}, title), element("ol.cards", { key }, cards));
}

function card(hit, source, key) {
  const { author, price, image } = hit.fields;
  return element(
    "li",
    {},
    hit.move,
    cover(image),
    titleButton(hit),
    author && element("p.author", {}, String(author).replaceAll("|", " / ")),
    price !== null && element("p.price", {}, price.toLocaleString("en")),
    quiet(hit.reason),
    element("div.choices", {}, blockButton(hit.item_id, `${key} block`), source && pinButton(source, hit, `${key} pin`)),
  );
}
