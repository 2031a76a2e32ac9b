// The Storefront view: show a page of shelves as a shopper would see it, with filters and sliders.

import { preview } from "./api.js";
import { byId, element, empty, menu, quiet, removeButton, show, titleButton } from "./dom.js";
import { blockButton, pinButton } from "./editors.js";
import { state, update, watch } from "./state.js";

export function startStorefront({ placements, columns }) {
  menu(byId("placement"), "placement", placements);
  byId("columns").replaceChildren(...columns.map((name) => new Option(`${name}=`)));
  byId("filter").onsubmit = (event) => {
    event.preventDefault();
    update({ where: [...new Set([...state.where, byId("condition").value.trim()])] });
    event.target.reset();
  };
  show("conditions", ["where"], () => state.where.map(conditionChip));
  for (const dial of ["variety", "novelty"]) {
    byId(dial).onchange = ({ target }) => update({ [dial]: Number(target.value) });
    watch([dial], () => (byId(dial).value = state[dial]));
  }
  const keys = ["view", "placement", "customer", "visit", "opened", "search", "where"];
  show("shelves", [...keys, "method", "approach", "variety", "novelty"], () => state.view === "storefront" && shelves());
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
  const { placement, customer, opened, where, method, approach, variety, novelty, language } = state;
  if (placement === "product" && opened === null) return empty("productHint");
  const asked = { placement, customer, ...subject(), method, approach, variety, novelty, language };
  if (where.length) asked.where = where;
  const { shelves } = await preview("shelves", { ...asked, fields: ["author", "price"] });
  const pinnedTo = placement === "product" ? opened : null;
  return shelves.length ? shelves.map((one) => shelf(one, pinnedTo)) : empty("noList");
}

function shelf({ shelf: name, title, items }, pinnedTo) {
  const heading = element("div.bar", {}, element("h3", {}, title), element("code.quiet", {}, name));
  return element("section.shelf", {}, heading, element("ol.cards", {}, items.map((hit) => card(hit, pinnedTo))));
}

function card(hit, pinnedTo) {
  const { author, price } = hit.fields;
  return element(
    "li",
    {},
    titleButton(hit),
    author && element("p.author", {}, author.replaceAll("|", " / ")),
    price !== null && element("p.price", {}, price.toLocaleString("en")),
    quiet(hit.reason),
    element("div.choices", {}, blockButton(hit.item_id, false), pinnedTo !== null && pinButton(pinnedTo, hit)),
  );
}
