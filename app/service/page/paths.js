// Draw a diagram of a score's breakdown: from the shopper's items, through each reason, to the
// recommended item.

import { element, percent, shape } from "./dom.js";
import { say } from "./words.js";

const MOST_CAUSES = 5;

export function drawPaths(hit, titles) {
  const strongest = causesOf(hit).slice(0, MOST_CAUSES);
  const sources = [...new Set(strongest.map((cause) => cause.source))];
  // Group the causes by their source item, so that no curves cross.
  const causes = sources.flatMap((source) => strongest.filter((cause) => cause.source === source));
  const height = (one, column) => (100 * (column.indexOf(one) + 0.5)) / column.length;
  const sourceNode = (source) =>
    source === undefined
      ? element("div.node.crowd", {}, say("wholeShop"))
      : element("div.node.source", {}, titles.get(source) ?? source);
  const causeNode = ({ share, reason, signals }) =>
    element("div.node.cause", { title: signals.join(", ") }, element("b", {}, percent(share)), reason);

  const drawing = element(
    "div.drawing",
    {},
    element("div.nodes", {}, sources.map(sourceNode)),
    curves(causes.map((one) => [height(one.source, sources), height(one, causes), one.share])),
    element("div.nodes", {}, causes.map(causeNode)),
    curves(causes.map((one) => [height(one, causes), 50, one.share])),
    element("div.nodes", {}, element("div.node.result", {}, hit.title)),
  );
  return element("figure.paths", {}, drawing, element("figcaption", {}, say("pathsHint")));
}

/**
 * Return the causes of an item's score with their shares: the displayed reason first, then the strongest.
 * Signals that give the same reason are summed into one cause, because they overlap and may cancel out.
 */
function causesOf(hit) {
  const causes = new Map();
  for (const { reason, via, score, signal } of hit.breakdown ?? []) {
    if (!causes.has(reason)) causes.set(reason, { reason, source: via[0], score: 0, signals: [] });
    causes.get(reason).score += score;
    causes.get(reason).signals.push(signal);
  }
  const total = [...causes.values()].reduce((sum, { score }) => sum + Math.max(score, 0), 0);
  if (!total) return [{ reason: hit.reason, signals: [], ...causes.get(hit.reason), share: 1 }];
  const [shown, ...others] = [...causes.values()].map((one) => ({ ...one, share: Math.max(one.score, 0) / total }));
  return [shown, ...others.filter((one) => one.share >= 0.01).sort((a, b) => b.share - a.share)];
}

/** Draw curves between two columns. Each line is [left height, right height, share], with heights from 0 to 100. */
function curves(lines) {
  const picture = shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" });
  for (const [left, right, share] of lines) {
    const d = `M0 ${left} C50 ${left} 50 ${right} 100 ${right}`;
    picture.append(shape("path", { d, "stroke-width": 1 + 9 * share }));
  }
  return element("div.curves", { ariaHidden: "true" }, picture);
}
