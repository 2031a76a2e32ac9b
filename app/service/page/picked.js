// Create, fill, reorder, date and remove hand-picked shelves. Each step is saved at once, as a small
// change to the newest shelf, so that several people can work on one shelf.

import { entriesOf, get } from "./api.js";
import { book, bookPicker } from "./books.js";
import { changedFields, dateFields, datesIn, field, openDialog, period } from "./dialog.js";
import { element, empty, quiet, show } from "./dom.js";
import { edit, editButton, notify, ruleNamed } from "./editing.js";
import { state } from "./state.js";
import { nameOf, say } from "./words.js";

const BLANK = { title: "", placement: "home", items: [], since: null, until: null };
/** A shelf's name has at most 100 characters, and is its first heading with perhaps a number. */
const LONGEST_HEADING = 90;

export function startPicked() {
  show("new-shelf", [], () => editButton("primary", say("newShelf"), () => openForm("newShelf", BLANK, create), { key: "new-shelf" }));
  show("picked", ["view"], async () => {
    if (state.view !== "rules") return null;
    const { picked } = await get("editors");
    const entries = await entriesOf(picked.flatMap(({ items }) => items));
    return picked.length ? picked.map((shelf) => shelfEditor(shelf, entries)) : empty("noShelves");
  });
}

/** Save the fields that `fieldsFor(shelf)` returns for the newest state of a shelf. */
function changeShelf(name, fieldsFor) {
  return edit(({ picked }) => {
    const shelf = ruleNamed(picked, name);
    return { picked: [{ ...shelf, ...fieldsFor(shelf) }] };
  });
}

function create(fields) {
  return edit(({ picked }) => {
    let name = fields.title;
    for (let number = 2; picked.some((shelf) => shelf.name === name); number++) name = `${fields.title} ${number}`;
    return { picked: [{ ...BLANK, ...fields, name }] };
  });
}

function openForm(word, shelf, save) {
  const heading = element("input", { name: "heading", value: shelf.title ?? "", required: shelf === BLANK, maxLength: LONGEST_HEADING, autocomplete: "off" });
  const options = state.model.placements.map((name) => new Option(nameOf("placement", name), name, false, name === shelf.placement));
  const placement = element("select", { name: "placement" }, options);
  const act = (form) => save(changedFields(shelf, { title: heading.value.trim() || null, placement: placement.value, ...datesIn(form) }));
  openDialog(say(word), [field("heading", heading), field("placement", placement), dateFields(shelf)], [{ word: "save", act }]);
}

function shelfEditor(shelf, entries) {
  const { name, items } = shelf;
  const key = `picked ${name}`;
  const title = shelf.title ?? name;
  const add = (entry) => {
    if (entry.blocked) throw new Error(say("refused.pin_blocked"));
    return changeShelf(name, (newest) => ({ items: [...newest.items, entry.item_id] }));
  };
  const change = () => openForm("changeShelf", shelf, (fields) => changeShelf(name, () => fields));
  const remove = async () => {
    let removed;
    await edit(({ picked }) => {
      removed = ruleNamed(picked, name);
      return { end_picked: [name] };
    });
    notify(say("shelfRemoved", { title }), () => ({ picked: [removed] }));
  };
  const buttons = [
    editButton("add", say("addTitles"), () => openDialog(say("addHeading", { title }), bookPicker(add)), { key: `${key}/add` }),
    editButton("change", say("change"), change, { key: `${key}/change` }),
    editButton("end", say("removeShelf"), remove),
  ];
  const { badge, dates } = period(shelf);
  const heading = element("div", {}, element("h3", {}, title, badge), quiet(`${nameOf("placement", shelf.placement)} · ${dates}`));
  const rows = items.map((id) => itemRow(shelf, entries.get(id), key));
  const content = rows.length ? element("ol.rows.numbered", {}, rows) : quiet(say("emptyShelf"));
  return element("section.picked", { key }, element("div.bar", {}, heading, element("div.choices", {}, buttons)), content);
}

function itemRow({ name, items }, entry, shelfKey) {
  const id = entry.item_id;
  const button = (word, sign, reorder, disabled) => {
    const act = () => changeShelf(name, (newest) => ({ items: reorder(newest.items) }));
    const label = say(word, entry);
    return editButton(word, sign, act, { key: `${shelfKey}/${word} ${encodeURIComponent(id)}`, ariaLabel: label, title: label, disabled });
  };
  const buttons = [
    button("up", "↑", (ids) => moved(ids, id, -1), id === items[0]),
    button("down", "↓", (ids) => moved(ids, id, 1), id === items.at(-1)),
    button("remove", "×", (ids) => ids.filter((other) => other !== id), false),
  ];
  return element("li", {}, book(entry), element("div.choices", {}, buttons));
}

function moved(ids, id, step) {
  const place = ids.indexOf(id);
  if (place < 0) return ids;
  return ids.toSpliced(place, 1).toSpliced(Math.max(place + step, 0), 0, id);
}
