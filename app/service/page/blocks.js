// Block a book in every edition or in one, and list the blocks.

import { entriesOf, get } from "./api.js";
import { book } from "./books.js";
import { openDialog } from "./dialog.js";
import { element, empty, quiet, show } from "./dom.js";
import { edit, editButton, notify } from "./editing.js";
import { state } from "./state.js";
import { say } from "./words.js";

export function startBlocks() {
  show("blocks", ["view"], async () => {
    if (state.view !== "rules") return null;
    const { block, one_edition } = await get("editors");
    const entries = [...(await entriesOf(block)).values()].reverse();
    const row = (entry, place) => {
      const scope = quiet(say(one_edition.includes(entry.item_id) ? "oneEdition" : "everyEdition"));
      const button = editButton("unblock", say("unblock"), () => unblock(entry, [entry.item_id]), { key: `blocks/${place}` });
      return element("li", {}, book({ ...entry, blocked: false }), element("div.choices", {}, scope, button));
    };
    return entries.length ? element("ul.rows", { key: "blocks" }, entries.map(row)) : empty("noBlocks");
  });
}

export function blockButton(id, key) {
  return editButton("block", say("block"), async () => askToBlock(await get("item", { item: id })), { key });
}

/** Build the button that lifts the blocks that cover an item, also those of its other editions. */
export function unblockButton(item, key) {
  const act = async () => {
    const { one_edition } = await get("editors");
    const others = item.editions.map(({ item_id }) => item_id).filter((id) => !one_edition.includes(id));
    await unblock(item, [item.item_id, ...others]);
  };
  return editButton("unblock", say("unblock"), act, { key });
}

function askToBlock(item) {
  const { item_id, title, editions } = item;
  const block = (one_edition, word) => async () => {
    await edit(() => ({ block: [item_id], one_edition }));
    notify(say(word, { title }), () => ({ unblock: [item_id] }));
  };
  const actions = [{ word: editions.length ? "blockEvery" : "block", act: block(false, "blockedEvery") }];
  if (editions.length) actions.push({ word: "blockOne", act: block(true, "blockedOne") });
  const others = editions.length ? [quiet(say("otherEditions")), editions.map(book)] : quiet(say("noOtherEdition"));
  openDialog(say("blockHeading", { title }), [book(item), others], actions);
}

async function unblock({ title }, ids) {
  await edit(() => ({ unblock: ids }));
  notify(say("unblocked", { title }));
}
