// The Compare view: show several methods' lists side by side, and count the items that a user ticks
// as good.

import { preview } from "./api.js";
import { byId, element, empty, fault, percent, quiet, show, table } from "./dom.js";
import { saveForReload, shopper, state, update } from "./state.js";
import { nameOf, say } from "./words.js";

export function startComparison(methods) {
  byId("blind").checked = state.blind;
  byId("blind").onchange = (event) => update({ blind: event.target.checked });
  byId("reset").onclick = () => {
    if (confirm(say("resetSure"))) {
      update({ rounds: {} });
      saveTally({});
    }
  };
  addEventListener("storage", () => update({ tally: storedTally() }));
  update({ tally: storedTally() });
  show("methods", [], () => methods.map(methodChoice));
  const keys = ["view", "customer", "visit", "approach", "compared", "blind", "tally", "rounds"];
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
  const { customer, visit, approach, compared, blind, rounds } = state;
  if ((customer === null && !visit.length) || !compared.length) return empty("nobody");
  // A round holds the ticked items, the methods that were counted, and the order of the columns.
  const round = (rounds[JSON.stringify([customer, visit, approach])] ??= { good: [], counted: [], places: {} });
  for (const method of compared) round.places[method] ??= Math.random();
  saveForReload();
  const lists = await Promise.all(compared.map(listOf));
  if (lists.every(({ error }) => error)) throw lists[0].error;
  if (lists.some(({ unknown }) => unknown?.includes(customer))) throw new Error(say("noCustomer", { customer }));
  const uncounted = lists.filter(({ method, error }) => !error && !round.counted.includes(method));
  const hidden = blind && uncounted.length > 0;
  if (blind) lists.sort((a, b) => round.places[a.method] - round.places[b.method]);

  const columns = element("div.columns", {}, lists.map((list, place) => column(round, list, place, hidden)));
  columns.onchange = ({ target }) => {
    round.good = round.good.filter((id) => id !== target.value);
    if (target.checked) round.good.push(target.value);
    saveForReload();
    showTicks(round, columns);
  };
  showTicks(round, columns);
  const button = { disabled: !uncounted.length, onclick: () => count(round, uncounted) };
  return [columns, element("button.primary", button, say(uncounted.length ? "count" : "counted"))];
}

/** Fetch one method's list. It is not filled with best sellers, so every item comes from the method. */
async function listOf(method) {
  try {
    return { method, ...(await preview("recommend", { ...shopper(), method, fill: false })) };
  } catch (error) {
    // Without the service there is no round, and its other lists must not pass for a whole one.
    if (!error.status || error.status >= 500) throw error;
    return { method, items: [], error };
  }
}

/**
 * Build one method's column. `hidden` hides the method's name, and also the reasons, which would
 * reveal the method.
 */
function column(round, { method, items, error }, place, hidden) {
  const name = hidden ? say("list", { letter: String.fromCharCode(65 + place) }) : say(`method.${method}`);
  const disabled = round.counted.includes(method);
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
function showTicks(round, columns) {
  for (const list of columns.children) {
    const boxes = [...list.querySelectorAll("input")];
    for (const box of boxes) box.checked = round.good.includes(box.value);
    list.querySelector("output").value = `${boxes.filter((box) => box.checked).length} / ${boxes.length}`;
  }
}

/** Add the ticks of these lists to the saved counts, once for each method in a round. */
function count(round, lists) {
  const tally = storedTally();
  for (const { method, items } of lists.filter((list) => !round.counted.includes(list.method))) {
    const row = `${method} ${state.approach}`;
    const { rounds = 0, shown = 0, good = 0 } = tally[row] ?? {};
    const ticked = items.filter((hit) => round.good.includes(hit.item_id));
    tally[row] = { rounds: rounds + 1, shown: shown + items.length, good: good + ticked.length };
    round.counted.push(method);
  }
  saveForReload();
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
