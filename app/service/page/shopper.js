// Choose the shopper that the lists are for: a customer, a visit, or both.

import { get, titlesOf } from "./api.js";
import { byId, element, quiet, removeButton, show } from "./dom.js";
import { state, update, visitWithout, watch } from "./state.js";
import { say } from "./words.js";

export function startShopper() {
  const box = byId("customer");
  box.onfocus = box.oninput = async () => {
    // Ignore errors in the suggestions. Choosing a customer reports the same errors.
    const ids = await get("customers", { prefix: box.value }).catch(() => []);
    byId("customers").replaceChildren(...ids.map((id) => new Option(id)));
  };
  watch(["customer"], () => (box.value = state.customer ?? ""));
  watch(["revision"], () => byId("customers").replaceChildren());
  byId("picker").onsubmit = (event) => {
    event.preventDefault();
    update({ customer: box.value.trim() || null, visit: [] });
  };
  byId("restart").onclick = () => update({ customer: null, visit: [], opened: null, rounds: {} });
  show("history", ["customer"], () => state.customer !== null && history(state.customer));
  show("visit", ["visit", "customer"], async () => {
    if (state.visit.length) return chips(say("visit"), [...(await titlesOf(state.visit))].map(step));
    return state.customer === null && quiet(say("visitHint"));
  });
}

async function history(customer) {
  const { count, items, disliked } = await get("customer", { customer }).catch((error) => {
    throw error.status === 404 ? new Error(say("noCustomer", { customer })) : error;
  });
  return [
    chips(say("history", { customer, count }), items.map((entry) => chip(entry)), count > items.length && "…"),
    disliked.length && chips(say("disliked", { count: disliked.length }), disliked.map((entry) => chip(entry))),
  ];
}

function step([item_id, title]) {
  return chip({ item_id, title }, removeButton(title, () => update({ visit: visitWithout(item_id) })));
}

function chip({ item_id, title }, extra) {
  const onclick = () => update({ opened: item_id, view: state.view === "storefront" ? state.view : "explore" });
  return element("span.chip", {}, element("button", { onclick }, title), extra);
}

function chips(heading, ...children) {
  return element("div.chips", {}, element("span.quiet", {}, heading), children);
}
