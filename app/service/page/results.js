// The Results view: fetch the report, keep it fresh, plot it by day, and download it.

import { get } from "./api.js";
import { byId, element, empty, money, number, quiet, segments, shape, show } from "./dom.js";
import { notifyOfFault } from "./editing.js";
import { state, update, watch } from "./state.js";
import { BREAKDOWNS, breakdownTable, MEASURES } from "./tables.js";
import { say } from "./words.js";

const DAY = 86_400_000;
const REFRESH_MILLISECONDS = 60_000;
/** The reports that were asked for, by `by`. They are slow to compute, so a stock change does not repeat them. */
const reports = new Map();

export function startResults() {
  byId("since").onchange = ({ target }) => target.validity.valid && update({ since: target.value });
  watch(["since"], () => (byId("since").value = state.since));
  segments("breakdowns", "breakdown");
  byId("download").onclick = () => download().catch(notifyOfFault);

  const refresh = () => update({ refreshed: Date.now() });
  byId("refresh").onclick = refresh;
  setInterval(() => document.hidden || refresh(), REFRESH_MILLISECONDS);
  watch(["online"], () => state.online || reports.clear());
  watch(["view", "since", "refreshed"], () => reports.clear());

  showReport("earned", [], async () => {
    const { days } = await report();
    return days.length ? [plots(days), quiet(say("creditHint"))] : empty("noResults");
  });
  showReport("breakdown", ["breakdown", "rowsShown"], async () => {
    const { breakdown } = state;
    return breakdownTable(breakdown, await report(BREAKDOWNS[breakdown].by));
  });
}

/** Like `show`, for a part of the Results view. */
export function showReport(id, keys, render) {
  show(id, ["view", "since", "refreshed", ...keys], () => state.view === "results" && render());
}

/** Fetch the report. `by` may ask for the figures of each `item` or `search` too. */
export function report(by) {
  const extra = ["item", "search"].includes(by) ? { by } : {};
  if (!reports.has(extra.by)) reports.set(extra.by, get("results", { since: state.since, ...extra }));
  return reports.get(extra.by);
}

/** Save the chosen table as a CSV file. A plain link could not send the token. */
async function download() {
  const { by } = BREAKDOWNS[state.breakdown];
  const file = await get("results", { since: state.since, format: "csv", ...(by && { by }) });
  const href = URL.createObjectURL(file);
  element("a", { href, download: `results-${by ?? "placement"}-${state.model.today}.csv` }).click();
  URL.revokeObjectURL(href);
}

function plots(days) {
  const [first, last] = [days[0].date, days.at(-1).date];
  const place = (date) => (Date.parse(date) - Date.parse(first)) / DAY;
  const plot = (measure) => {
    const written = measure === "revenue" ? money : number;
    const most = Math.max(...days.map((day) => day[measure]));
    const bars = days.map((day) => {
      const height = (100 * Math.max(day[measure], 0)) / (most || 1);
      const hint = shape("title", {}, `${day.date}: ${written(day[measure])}`);
      return shape("rect", { x: place(day.date) + 0.1, y: 100 - height, width: 0.8, height }, hint);
    });
    const total = days.reduce((sum, day) => sum + day[measure], 0);
    const width = Math.max(place(last) + 1, 7);
    const viewBox = `${place(last) + 1 - width} 0 ${width} 100`;
    const start = new Date(Date.parse(last) - (width - 1) * DAY).toISOString().slice(0, 10);
    return element(
      "figure.plot",
      {},
      element("figcaption", {}, quiet(say(`measure.${measure}`)), element("b", {}, written(total))),
      quiet(say("dailyMost", { most: written(most) })),
      shape("svg", { viewBox, preserveAspectRatio: "none", role: "img", "aria-label": say(`measure.${measure}`) }, bars),
      element("div.bar.quiet", {}, element("span", {}, start), element("span", {}, last)),
    );
  };
  return element("div.plots.daily", {}, MEASURES.map(plot));
}
