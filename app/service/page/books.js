// Show a book with its cover and edition, and let staff find a book to add to a rule.

import { get } from "./api.js";
import { badge, element, empty, fault, onTyped, quiet } from "./dom.js";
import { state } from "./state.js";
import { say } from "./words.js";

const MOST_CHOICES = 8;

export const hasCovers = () => state.model.columns.includes("image");

/** Build a cover, unless the catalogue has none. Only a web address is loaded, and a cover that fails stays blank. */
export function cover(src) {
  const onerror = ({ target }) => target.remove();
  const image = /^https?:\/\//i.test(src ?? "") && element("img", { alt: "", loading: "lazy", referrerPolicy: "no-referrer", onerror, src });
  return hasCovers() && element("span.cover", {}, image);
}

/** Build a book's cover, title, author and edition. The badges say why shoppers are not offered the book. */
export function book(entry) {
  const badges = [
    entry.unknown && badge("notListed"),
    entry.available === false && badge("unavailable"),
    entry.blocked && badge("blocked"),
    entry.near && badge("nearMatch"),
  ];
  const author = element("span.quiet", {}, entry.author?.replaceAll("|", " / "));
  const words = element("span", {}, element("span.title", {}, entry.title), badges, author, element("span.quiet.edition", {}, entry.edition));
  return element("span.book", {}, cover(entry.image), words);
}

/** Build a search box with its matches. Clicking a match calls `choose(entry)`, which may throw. */
export function bookPicker(choose) {
  const box = element("input", { type: "search", maxLength: 200, autocomplete: "off", placeholder: say("pickerHint"), ariaLabel: say("pickerHint") });
  const outcome = element("div.outcome", { role: "status" });
  const matches = element("div.matches", {});
  const choice = (entry) => {
    const onclick = async () => {
      button.ariaBusy = "true";
      try {
        await choose(entry);
        button.ariaCurrent = "true";
        outcome.replaceChildren(quiet(say("added", entry)));
      } catch (error) {
        outcome.replaceChildren(fault(error));
      }
      button.ariaBusy = "false";
    };
    const button = element("button.entry", { type: "button", value: entry.item_id, onclick }, book(entry));
    return button;
  };
  const listed = (entries) => (entries.length ? entries.slice(0, MOST_CHOICES).map(choice) : [empty("nothingFound")]);
  const find = async (search) => {
    const content = await get("items", { search }).then(listed, (error) => [fault(error)]);
    if (search === box.value) matches.replaceChildren(...content);
  };
  onTyped(box, find);
  find("");
  return [box, matches, outcome];
}
