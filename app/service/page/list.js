// Show the shopper's recommendations, with a diagram that explains one item's score.

import { preview, titlesOf } from "./api.js";
import { element, empty, hitRow, show } from "./dom.js";
import { drawPaths } from "./paths.js";
import { shopper, state } from "./state.js";
import { say } from "./words.js";

export function startList() {
  show("list", ["view", "customer", "visit", "method", "approach"], async () => {
    if (state.view !== "explore") return null;
    const { items } = await preview("recommend", { ...shopper(), method: state.method, breakdown: true });
    if (!items.length) return empty("noList");
    const parts = items.flatMap((hit) => hit.breakdown ?? []);
    const titles = await titlesOf(parts.flatMap((part) => part.via.slice(0, 1)));
    const list = element("ol.hits", {});
    list.append(...items.map((hit) => hitRow(hit, !hit.fallback && whyButton(list, hit, titles))));
    list.querySelector(".why")?.click();
    return list;
  });
}

function whyButton(list, hit, titles) {
  const button = element("button.why", { ariaExpanded: "false" }, say("why"));
  button.onclick = () => {
    const closing = button.ariaExpanded === "true";
    list.querySelector(".paths")?.remove();
    for (const other of list.querySelectorAll(".why")) other.ariaExpanded = "false";
    if (closing) return;
    button.ariaExpanded = "true";
    button.after(drawPaths(hit, titles));
  };
  return button;
}
