// Pin a title first among another title's similar items, and list the pins.

import { entriesOf, get } from "./api.js";
import { book, bookPicker } from "./books.js";
import { openDialog } from "./dialog.js";
import { element, empty, quiet, show } from "./dom.js";
import { edit, editButton, notify } from "./editing.js";
import { state } from "./state.js";
import { say } from "./words.js";

export function startPins() {
  show("pins", ["view"], async () => {
    if (state.view !== "rules") return null;
    const pins = Object.entries((await get("editors")).pins);
    const entries = await entriesOf(pins.flat(2));
    const group = ([sourceId, ids]) => {
      const source = entries.get(sourceId);
      const row = (entry) => element("li", {}, book(entry), pinButton(source, { ...entry, reason_kind: "pinned" }, `pins/${sourceId} ${entry.item_id}`));
      return [element("h3", {}, say("pinnedTo", source)), element("ol.rows", {}, ids.map((id) => row(entries.get(id))))];
    };
    return pins.length ? element("div", { key: "pins" }, pins.map(group)) : empty("noPins");
  });
}

/** Build the button that pins a hit to the `source` item, or unpins it. */
export function pinButton(source, hit, key) {
  const isPinned = hit.reason_kind === "pinned";
  const names = { title: hit.title, source: source.title };
  const act = async () => {
    await setPin(source.item_id, hit.item_id, !isPinned);
    notify(say(isPinned ? "unpinned" : "pinned", names));
  };
  return editButton("pin", say(isPinned ? "unpin" : "pin"), act, { key, title: say("pinnedTo", source) });
}

/** Build a line that names the title which pins go to, with a button to pin any other title. */
export function pinBar(source, key) {
  const picker = () => bookPicker((entry) => setPin(source.item_id, entry.item_id, true));
  const button = editButton("pin-another", say("pinAnother"), () => openDialog(say("pinHeading", source), picker()), { key });
  return element("div.bar.pin-bar", {}, quiet(say("pinHint", source)), button);
}

function setPin(sourceId, id, wanted) {
  return edit(({ pins }) => {
    const ids = Object.hasOwn(pins, sourceId) ? pins[sourceId] : [];
    return { pins: { [sourceId]: wanted ? [...ids, id] : ids.filter((other) => other !== id) } };
  });
}
