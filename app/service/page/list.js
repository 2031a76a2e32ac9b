// The shopper's list, with the paths behind one result.

import { get, post } from "./api.js";
import { byId, element, empty, hitRow, menu, show } from "./dom.js";
import { drawPaths } from "./paths.js";
import { shopper, state } from "./state.js";
import { say } from "./words.js";

export function startList(methods) {
  menu(byId("method"), "method", methods);
  show("list", ["customer", "visit", "method", "approach"], async () => {
    const { items } = await post("recommend", { ...shopper(), method: state.method, breakdown: true });
    if (!items.length) return empty("noList");
    const titles = await titlesOnPaths(items);
    const list = element("ol.hits", {});
    list.append(...items.map((hit) => hitRow(hit, !hit.fallback && whyButton(list, hit, titles))));
    list.querySelector(".why")?.click();
    return list;
  });
}

async function titlesOnPaths(hits) {
  const parts = hits.flatMap((hit) => hit.breakdown ?? []);
  const ids = [...new Set(parts.flatMap((part) => part.via.slice(0, 1)))];
  const entries = ids.length ? await get("items", ids.map((id) => ["item", id])) : [];
  return new Map(entries.map((entry) => [entry.item_id, entry.title]));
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
