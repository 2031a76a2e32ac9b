// Report each experiment, and the gains that a new experiment could detect.

import { get } from "./api.js";
import { byId, element, money, number, percent, quiet, shape, show, table } from "./dom.js";
import { report, showReport } from "./results.js";
import { state, update } from "./state.js";
import { nameOf, say } from "./words.js";

const signed = (share) => share.toLocaleString("en", { style: "percent", signDisplay: "always", minimumFractionDigits: 1 });
const row = (name, figures) => element("tr", {}, element("th", { scope: "row" }, name), figures.map((one) => element("td", {}, one)));

export function startExperiments() {
  showReport("experiments", [], async () => {
    const { experiments } = await report();
    return experiments.length ? experiments.map(described) : quiet(say("noExperiments"));
  });
  // The plan can take seconds, so it is fetched only when the user asks.
  byId("ask-plan").onclick = () => update({ plan: get("results", { plan: true }) });
  show("plan", ["plan"], async () => {
    if (!state.plan) return null;
    byId("plan").replaceChildren(quiet(say("planning")));
    return planTable((await state.plan).plan);
  });
}

function planTable(plan) {
  const gain = (share) => (share === null ? say("tooFewBuyers") : percent(share));
  const rows = plan.map(({ days, buyers, revenue, bought }) => row(say("weeks", { weeks: days / 7 }), [number(buyers), gain(revenue), gain(bought)]));
  return [element("div.wide", {}, table(["length", "buyers", "gain.revenue", "gain.bought"], rows)), quiet(say("planHint"))];
}

function described(experiment) {
  const { name, start, end, control, placements, finished, interrupted, arms } = experiment;
  let status = finished ? "finished" : "active";
  if (interrupted) status = "interrupted";
  const places = placements?.map((one) => nameOf("placement", one)).join(" / ") ?? say("everyList");
  const armRow = (arm) =>
    row(say(arm.arm === "usual" ? "arm.usual" : `control.${control}`), [
      number(arm.shoppers),
      money(arm.revenue_per_shopper),
      number(arm.orders_per_shopper, 3),
      percent(arm.share_bought, 1),
      percent(arm.share_clicked, 1),
    ]);
  const heads = ["arm", "shoppers", "each.revenue", "each.orders", "each.bought", "each.clicked"];
  return element(
    "section.experiment",
    {},
    element("h3", {}, name, element(`span.badge.${status}`, {}, say(status))),
    quiet(`${start} – ${end} · ${places}`),
    element("div.wide", { key: `arms ${name}` }, table(heads, arms.map(armRow))),
    outcome(experiment),
    cautions(experiment).map((word) => element("p.note", {}, say(word, experiment))),
  );
}

function outcome(experiment) {
  const { interrupted, gain, expected_sizes, control, detectable } = experiment;
  const sentence = (...words) => element("p", {}, say(...words));
  if (interrupted) return sentence("wasInterrupted", experiment);
  if (!gain) return [sentence("running", experiment), sentence(...detectableGain(detectable))];
  if (!expected_sizes) return sentence("cannotMeasure");
  // Shoppers who get no lists cannot click one, so their clicks say nothing.
  const measures = ["revenue", "orders", "bought", control !== "none" && "clicked"].filter((measure) => gain[measure]);
  const intervals = element("div.plots", {}, measures.map((measure) => interval(measure, gain[measure])));
  return [!gain.revenue && !gain.orders && sentence("tooFew"), intervals];
}

function detectableGain({ days, buyers, revenue, bought }) {
  if (bought === null) return ["detectsNothing", { days, buyers }];
  if (revenue === null) return ["detectsBought", { days, buyers, bought: percent(bought) }];
  return ["detectsBoth", { days, buyers, bought: percent(bought), revenue: percent(revenue) }];
}

function cautions({ expected_sizes, guests_unlinked, saw_both }) {
  return [!expected_sizes && "unevenArms", guests_unlinked && "guestsUnlinked", saw_both && "sawBoth"].filter(Boolean);
}

/** Draw the 95% confidence interval of the gain from recommendations in the A/B test, with zero marked. */
function interval(measure, { estimate, low, high }) {
  const x = (share) => `${50 + (42 * share) / (Math.max(-low, high) || 1)}%`;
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
