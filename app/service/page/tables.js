// The tables of the Results view: by placement and shelf, by day, by title and by query.

import { element, empty, money, number, quiet, table } from "./dom.js";
import { state, update, watch } from "./state.js";
import { nameOf, say } from "./words.js";

export const MEASURES = ["shown", "clicks", "orders", "revenue"];
const SEARCH_MEASURES = ["searches", "not_found", "clicks", "orders", "revenue"];
const ROWS_AT_ONCE = 50;

/**
 * Each table. `by` is what the service calls it, `heading` names its first column, and `rows` picks
 * its rows from the report. A row has a `name`, its figures, and perhaps a `note` and a `style`.
 */
export const BREAKDOWNS = {
  shelf: { heading: "placement", measures: MEASURES, rows: ({ placements }) => placements.flatMap(placementRows) },
  day: { by: "day", heading: "date", measures: MEASURES, rows: ({ days }) => days.map((day) => ({ ...day, name: day.date })).reverse() },
  item: { by: "item", heading: "column.title", measures: MEASURES, rows: ({ items }) => items.filter(wasShown).map(itemRow) },
  unshown: { by: "item", heading: "column.title", measures: [], rows: ({ items }) => items.filter((item) => !wasShown(item)).map(itemRow) },
  search: { by: "search", heading: "query", measures: SEARCH_MEASURES, rows: ({ searches }) => searches.map(searchRow) },
  unfound: { by: "search", heading: "query", measures: ["searches", "not_found"], rows: ({ searches }) => searches.filter((one) => one.not_found).map(searchRow) },
};

const wasShown = (item) => MEASURES.some((measure) => item[measure]);
const itemRow = (item) => ({ ...item, name: item.title, note: item.item_id });
const searchRow = (search) => ({ ...search, name: search.query });

watch(["breakdown", "since"], () => (state.rowsShown = ROWS_AT_ONCE));

export function breakdownTable(breakdown, report) {
  const { by, heading, measures, rows } = BREAKDOWNS[breakdown];
  const all = rows(report);
  const hint = by === "search" && quiet(say("searchesHint"));
  if (!all.length) return [empty("noRows"), hint];
  const cell = (measure, value) => element("td", {}, value === undefined ? "–" : (measure === "revenue" ? money : number)(value));
  const line = (row) => {
    const name = element("th", { scope: "row" }, row.name, row.note && element("span.quiet", {}, row.note));
    return element(`tr.${row.style ?? "plain"}`, {}, name, measures.map((measure) => cell(measure, row[measure])));
  };
  const shown = all.slice(0, state.rowsShown);
  const heads = [heading, ...measures.map((measure) => `measure.${measure}`)];
  const onclick = () => update({ rowsShown: state.rowsShown + 4 * ROWS_AT_ONCE });
  const more = all.length > shown.length && element("button", { key: "more", onclick }, say("more", { shown: shown.length, total: all.length }));
  return [element("div.wide", { key: `table ${breakdown}` }, table(heads, shown.map(line))), more, hint];
}

/** Return a placement's row and its shelves' rows. A last row holds any lists that were no shelf, so that the rows add up. */
function placementRows(placement) {
  const parts = placement.shelves.map((shelf) => ({ ...shelf, name: shelfName(shelf.shelf), style: "part" }));
  const rest = (measure) => Math.abs(parts.reduce((left, part) => left - part[measure], placement[measure]));
  if (parts.length && rest("shown")) {
    parts.push({ name: say("singleLists"), style: "part", shown: rest("shown"), clicks: rest("clicks"), revenue: rest("revenue") });
  }
  return [{ ...placement, name: nameOf("placement", placement.placement), style: "whole" }, ...parts];
}

/** Translate a shelf's name. A page's second shelf of one kind is named like `because_2`. */
function shelfName(name) {
  const [, kind, repeat] = name.match(/^(.*?)(?:_(\d+))?$/s);
  const translated = nameOf("shelf", kind);
  return translated === kind ? name : [translated, repeat].join(" ").trim();
}
