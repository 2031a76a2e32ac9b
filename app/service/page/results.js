// The Results view: clicks, orders and revenue by day, placement and shelf, and the A/B test.

import { get } from "./api.js";
import { byId, element, empty, quiet, shape, show, table } from "./dom.js";
import { state, update, watch } from "./state.js";
import { nameOf, say } from "./words.js";

const MEASURES = ["shown", "clicks", "orders", "revenue"];
const DAY = 86_400_000;
const number = (value, digits = 0) => value.toLocaleString("en", { maximumFractionDigits: digits });
const signed = (share) => share.toLocaleString("en", { style: "percent", signDisplay: "always", minimumFractionDigits: 1 });

export function startResults() {
  byId("since").onchange = ({ target }) => update({ since: target.value });
  watch(["since"], () => (byId("since").value = state.since));
  // Cache the report, which is slow to compute, so that a stock change does not request it again.
  let report;
  watch(["view", "since"], () => (report = null));
  show("earned", ["view", "since"], async () => {
    if (state.view !== "results") return null;
    report ??= get("results", { since: state.since });
    const { placements, days, experiment } = await report;
    const figures = placements.length ? [plots(days), byPlacement(placements), quiet(say("creditHint"))] : [empty("noResults")];
    return [...figures, experiment && verdict(experiment)];
  });
}

function plots(days) {
  const [first, last] = [days[0].date, days.at(-1).date];
  const place = (date) => (Date.parse(date) - Date.parse(first)) / DAY;
  const plot = (measure) => {
    const most = Math.max(...days.map((day) => day[measure]));
    const bars = days.map((day) => {
      const height = (100 * day[measure]) / (most || 1);
      const hint = shape("title", {}, `${day.date}: ${number(day[measure])}`);
      return shape("rect", { x: place(day.date) + 0.1, y: 100 - height, width: 0.8, height }, hint);
    });
    const total = days.reduce((sum, day) => sum + day[measure], 0);
    const width = Math.max(place(last) + 1, 7);
    const viewBox = `${place(last) + 1 - width} 0 ${width} 100`;
    const start = new Date(Date.parse(last) - (width - 1) * DAY).toISOString().slice(0, 10);
    return element(
      "figure.plot",
      {},
      element("figcaption", {}, quiet(say(`measure.${measure}`)), element("b", {}, number(total))),
      quiet(say("dailyMost", { most: number(most) })),
      shape("svg", { viewBox, preserveAspectRatio: "none", role: "img", "aria-label": say(`measure.${measure}`) }, bars),
      element("div.bar.quiet", {}, element("span", {}, start), element("span", {}, last)),
    );
  };
  return element("div.plots", {}, MEASURES.map(plot));
}

function byPlacement(placements) {
  const most = (measure) => Math.max(...placements.map((one) => one[measure])) || 1;
  const row = (selector, name, figures) => {
    const cell = (measure) =>
      element("td", {}, number(figures[measure]), element("progress", { value: figures[measure] / most(measure), ariaHidden: "true" }));
    return element(selector, {}, element("th", { scope: "row" }, name), MEASURES.map(cell));
  };
  const rows = placements.map((one) => [
    row("tr.whole", nameOf("placement", one.placement), one),
    one.shelves.map((shelf) => row("tr.part", shelf.shelf, shelf)),
  ]);
  return element("div.wide", {}, table(["placement", ...MEASURES.map((measure) => `measure.${measure}`)], rows));
}

function verdict({ name, start, end, finished, arms, gain }) {
  const rows = arms.map((arm) => {
    const figures = [number(arm.shoppers), number(arm.orders_per_shopper, 3), number(arm.revenue_per_shopper, 2)];
    return element("tr", {}, element("th", { scope: "row" }, say(`arm.${arm.arm}`)), figures.map((one) => element("td", {}, one)));
  });
  const measures = ["revenue", "orders"].filter((measure) => gain?.[measure]);
  const outcome = measures.map((measure) => interval(measure, gain[measure]));
  const whyNoOutcome = () => (finished ? say("tooFew") : say("running", { end }));
  return element(
    "section.experiment",
    {},
    element("h2", {}, say("experiment", { name, start, end })),
    element("div.wide", {}, table(["arm", "shoppers", "each.orders", "each.revenue"], rows)),
    outcome.length ? element("div.plots", {}, outcome) : element("p", {}, whyNoOutcome()),
  );
}

/** Draw the 95% confidence interval of the gain from recommendations in the A/B test, with zero marked. */
function interval(measure, { estimate, low, high }) {
  const x = (share) => `${50 + (42 * share) / Math.max(-low, high)}%`;
  const label = (share, text, y) => shape("text", { x: x(share), y, "text-anchor": "middle" }, text);
  const picture = shape(
    "svg",
    { ariaHidden: "true" },
    shape("line", { class: "zero", x1: "50%", x2: "50%", y1: 16, y2: 52 }),
    shape("line", { x1: x(low), x2: x(high), y1: 34, y2: 34 }),
    shape("circle", { cx: x(estimate), cy: 34, r: 6 }),
    label(0, "0", 66),
    label(estimate, signed(estimate), 14),
  );
  let word = "undecided";
  if (low > 0) word = "gained";
  else if (high < 0) word = "lost";
  const sentence = say(word, { low: signed(low), high: signed(high) });
  return element("figure.plot.interval", {}, element("figcaption", {}, element("b", {}, say(`each.${measure}`))), picture, element("p", {}, sentence));
}
