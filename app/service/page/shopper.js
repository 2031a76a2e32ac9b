// Whom the lists are for: a customer, a visit, or both.

import { get } from "./api.js";
import { byId, element, quiet, show } from "./dom.js";
import { state, update, visitWithout } from "./state.js";
import { say } from "./words.js";

const PURCHASES_SHOWN = 12;

export function startShopper() {
  const box = byId("customer");
  box.onfocus = box.oninput = async () => {
    // Suggestions are a convenience: picking a customer reports any fault.
    const ids = await get("customers", { prefix: box.value }).catch(() => []);
    byId("customers").replaceChildren(...ids.map((id) => new Option(id)));
  };
  byId("picker").onsubmit = (event) => {
    event.preventDefault();
    update({ customer: box.value.trim() || null, visit: [] });
  };
  byId("restart").onclick = () => {
    box.value = "";
    update({ customer: null, visit: [], opened: null });
  };
  show("history", ["customer"], () => state.customer !== null && history(state.customer));
  show("visit", ["visit", "customer"], () => {
    if (state.visit.length) return chips(say("visit"), state.visit.map(step));
    return state.customer === null && quiet(say("visitHint"));
  });
}

async function history(customer) {
  const { count, items } = await get("customer", { customer }).catch((error) => {
    throw error.status === 404 ? new Error(say("noCustomer", { customer })) : error;
  });
  const shown = items.slice(0, PURCHASES_SHOWN).map((entry) => chip(entry));
  return chips(say("history", { customer, count }), shown, count > shown.length && "…");
}

function step({ item_id, title }) {
  const onclick = () => update({ visit: visitWithout(item_id) });
  const remove = element("button", { onclick, ariaLabel: say("remove", { title }) }, "×");
  return chip({ item_id, title }, remove);
}

function chip({ item_id, title }, extra) {
  const look = element("button", { onclick: () => update({ opened: item_id, view: "explore" }) }, title);
  return element("span.chip", {}, look, extra);
}

function chips(heading, ...children) {
  return element("div.chips", {}, element("span.quiet", {}, heading), children);
}
