// Editors' rules: buttons that block or pin an item, and the list of current blocks and pins.

import { get, post, titlesOf } from "./api.js";
import { byId, element, empty, fault, removeButton, show } from "./dom.js";
import { state, update, watch } from "./state.js";
import { say } from "./words.js";

export function startEditors() {
  show("edited", ["view"], () => state.view === "storefront" && currentRules());
  watch(["opened", "mayWrite"], () => (byId("pinner").hidden = state.opened === null || !state.mayWrite));
  byId("pinner").onsubmit = (event) => {
    event.preventDefault();
    const id = byId("pinned").value.trim();
    event.target.reset();
    pin(state.opened, id, true);
  };
}

export function blockButton(id, blocked) {
  const onclick = () => edit(async () => ({ [blocked ? "unblock" : "block"]: [id] }));
  return state.mayWrite && element("button.edit.block", { onclick }, say(blocked ? "unblock" : "block"));
}

export function pinButton(sourceId, hit) {
  const pinned = hit.reason_kind === "pinned";
  const onclick = () => pin(sourceId, hit.item_id, !pinned);
  return state.mayWrite && element("button.edit.pin", { onclick }, say(pinned ? "unpin" : "pin"));
}

/**
 * Pin or unpin the item `id` among the similar items of `sourceId`. The pins are fetched first,
 * because another editor may have changed them.
 */
function pin(sourceId, id, wanted) {
  return edit(async () => {
    // This call fails if the catalogue has no such item.
    if (wanted) await get("item", { item: id });
    const { pins } = await get("editors");
    const pinned = Object.hasOwn(pins, sourceId) ? pins[sourceId] : [];
    const others = pinned.filter((other) => other !== id);
    return { pins: { [sourceId]: wanted ? [...others, id] : others } };
  });
}

/** Send the edit that `change` returns, and then refresh the page or show the error. */
async function edit(change) {
  try {
    await post("editors", await change());
    byId("trouble").replaceChildren();
    update({ revision: (await get("model")).revision });
  } catch (error) {
    byId("trouble").replaceChildren(fault(error));
    byId("trouble").scrollIntoView({ block: "nearest" });
  }
}

async function currentRules() {
  const { block, pins } = await get("editors");
  const titles = await titlesOf([...block, ...Object.entries(pins).flat(2)]);
  const row = (heading, ids, remove) => {
    const chip = (id) => element("span.chip", {}, titles.get(id), state.mayWrite && removeButton(titles.get(id), () => remove(id)));
    return element("div.chips", {}, element("span.quiet", {}, heading), ids.map(chip));
  };
  const rows = Object.entries(pins).map(([sourceId, ids]) =>
    row(say("pinnedTo", { title: titles.get(sourceId) }), ids, (id) => pin(sourceId, id, false)),
  );
  if (block.length) rows.unshift(row(say("blocked"), block, (id) => edit(async () => ({ unblock: [id] }))));
  return rows.length ? rows : empty("noEdits");
}
