// The Compare view: show several methods' lists side by side, and count the items that a user ticks
// as good.

import { preview } from "./api.js";
import { byId, element, empty, fault, percent, quiet, show, table } from "./dom.js";
import { shopper, state, update } from "./state.js";
import { nameOf, say } from "./words.js";

/** The items ticked for the current shopper. The ticks survive a change of language or view. */
let round = { key: null };

export function startComparison(methods) {
  byId("blind").checked = state.blind;
  byId("blind").onchange = (event) => update({ blind: event.target.checked });
  byId("reset").onclick = () => {
    if (confirm(say("resetSure"))) saveTally({});
  };
  addEventListener("storage", () => update({ tally: storedTally() }));
  update({ tally: storedTally() });
  show("methods", [], () => methods.map(methodChoice));
  const keys = ["view", "customer", "visit", "approach", "compared", "blind", "tally", "reader"];
  show("round", keys, () => state.view === "compare" && sideBySide());
  show("tally", ["tally"], () => (Object.keys(state.tally).length ? tallyTable() : empty("noTally")));
}

/**
 * Read the saved counts for each method and approach. Call this before each change, because other
 * tabs add to the counts.
 */
function storedTally() {
  return JSON.parse(localStorage.getItem("tally") ?? "{}");
}

function saveTally(tally) {
  localStorage.setItem("tally", JSON.stringify(tally));
  update({ tally });
}

function methodChoice(method) {
  const onchange = ({ target }) => {
    const others = state.compared.filter((other) => other !== method);
    update({ compared: target.checked ? [...others, method] : others });
  };
  const checked = state.compared.includes(method);
  const box = element("input", { type: "checkbox", value: method, checked, onchange });
  return element("label.chip", {}, box, say(`method.${method}`));
}

async function sideBySide() {
  const { customer, visit, approach, compared, reader } = state;
  if ((customer === null && !visit.length) || !compared.length) return empty("nobody");
  const key = JSON.stringify([reader, customer, visit, approach]);
  if (key !== round.key) round = { key, good: new Set(), counted: new Set(), places: {} };
  const lists = await Promise.all(compared.map(listOf));
  if (lists.some(({ unknown }) => unknown?.includes(customer))) throw new Error(say("noCustomer", { customer }));
  const uncounted = lists.filter(({ method, error }) => !error && !round.counted.has(method));
  const hidden = state.blind && uncounted.length > 0;
  if (state.blind) lists.sort((a, b) => placeOf(a.method) - placeOf(b.method));

  const columns = element("div.columns", {}, lists.map((list, place) => column(list, place, hidden)));
  columns.onchange = ({ target }) => {
    if (target.checked) round.good.add(target.value);
    else round.good.delete(target.value);
    showTicks(columns);
  };
  showTicks(columns);
  const button = { disabled: !uncounted.length, onclick: () => count(uncounted) };
  return [columns, element("button.primary", button, say(uncounted.length ? "count" : "counted"))];
}

/** Fetch one method's list. It is not filled with best sellers, so every item comes from the method. */
async function listOf(method) {
  try {
    return { method, ...(await preview("recommend", { ...shopper(), method, fill: false })) };
  } catch (error) {
    return { method, items: [], error };
  }
}

/** Return a random sort key for a method's column, which stays the same for the whole round. */
function placeOf(method) {
  round.places[method] ??= Math.random();
  return round.places[method];
}

/**
 * Build one method's column. `hidden` hides the method's name, and also the reasons, which would
 * reveal the method.
 */
function column({ method, items, error }, place, hidden) {
  const name = hidden ? say("list", { letter: String.fromCharCode(65 + place) }) : say(`method.${method}`);
  const disabled = round.counted.has(method);
  const verdicts = items.map((hit) =>
    element(
      "label.verdict",
      {},
      element("input", { type: "checkbox", value: hit.item_id, disabled }),
      element("div", {}, hit.title, !hidden && quiet(hit.reason)),
    ),
  );
  const heading = element("div.bar", {}, element("h3", {}, name), element("output.quiet", {}));
  if (error) return element("section.column", {}, heading, fault(error));
  return element("section.column", {}, heading, items.length ? verdicts : empty("noList"));
}

/** Update every column's ticks and count. An item ticked in one list is ticked in all lists. */
function showTicks(columns) {
  for (const list of columns.children) {
    const boxes = [...list.querySelectorAll("input")];
    for (const box of boxes) box.checked = round.good.has(box.value);
    list.querySelector("output").value = `${boxes.filter((box) => box.checked).length} / ${boxes.length}`;
  }
}

/** Add the ticks of these lists to the saved counts, once for each method in a round. */
function count(lists) {
  const tally = storedTally();
  for (const { method, items } of lists.filter((list) => !round.counted.has(list.method))) {
    const row = `${method} ${state.approach}`;
    const { rounds = 0, shown = 0, good = 0 } = tally[row] ?? {};
    const ticked = items.filter((hit) => round.good.has(hit.item_id));
    tally[row] = { rounds: rounds + 1, shown: shown + items.length, good: good + ticked.length };
    round.counted.add(method);
  }
  saveTally(tally);
}

function tallyTable() {
  const share = ({ good, shown }) => good / (shown || 1);
  const best = Object.entries(state.tally).sort(([, a], [, b]) => share(b) - share(a));
  const rows = best.map(([row, counts]) => {
    const [method, approach] = row.split(" ");
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, nameOf("method", method), approach && quiet(nameOf("approach", approach))),
      [counts.rounds, counts.shown, counts.good].map((number) => element("td", {}, String(number))),
      element("td", {}, element("progress", { value: share(counts), ariaHidden: "true" }), percent(share(counts))),
    );
  });
  return table(["method", "rounds", "shown", "good", "share"], rows);
}
