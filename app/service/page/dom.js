// Helpers that build the page. They never parse HTML, so the shop's text cannot inject markup.

import { open, state, update, watch } from "./state.js";
import { nameOf, say } from "./words.js";

export const byId = (id) => document.getElementById(id);

/** Create an element, as in `element("p.quiet", { title: "…" }, child, …)`. Empty and false children are skipped. */
export function element(selector, { key, ...properties }, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  if (key) made.dataset.key = key;
  made.classList.add(...classes);
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

export const quiet = (text) => element("p.quiet", {}, text);
export const empty = (word) => element("p.empty", {}, say(word));
export const fault = (error) => element("p.fault", { role: "alert", title: error.detail ?? "" }, error.message);
export const badge = (word) => element("span.badge", {}, say(word));
export const number = (value, digits = 0) => value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
export const money = (amount) => number(amount, 2);
export const percent = (share, digits = 0) => `${number(100 * share, digits)}%`;

// A click is lost if its button is redrawn while it is pressed, so redrawing waits for the release.
const LONGEST_PRESS_MILLISECONDS = 1000;
let clickFinished = null;
addEventListener("pointerdown", () => {
  clickFinished = new Promise((finish) => {
    addEventListener("pointerup", () => setTimeout(finish), { once: true });
    setTimeout(finish, LONGEST_PRESS_MILLISECONDS);
  });
});

/**
 * Fill the element `id` with the result of `render`, now and whenever the state `keys`, the
 * language or the model change. A result is discarded if a newer render has started.
 */
export function show(id, keys, render) {
  const place = byId(id);
  let latest = 0;
  watch(["language", "revision", ...keys], async () => {
    const turn = ++latest;
    place.ariaBusy = "true";
    const content = await Promise.resolve().then(render).catch(fault);
    await clickFinished;
    if (turn !== latest) return;
    redraw(place, [content].flat().filter(Boolean));
    place.ariaBusy = "false";
    place.dispatchEvent(new Event("shown"));
  });
}

/** Replace an element's children. Elements that have the same `key` as before keep their scroll position and the focus. */
function redraw(place, children) {
  const keyed = () => [...place.querySelectorAll("[data-key]")];
  const scrolled = new Map(keyed().map((one) => [one.dataset.key, one.scrollLeft]));
  const focused = place.contains(document.activeElement) && document.activeElement.dataset.key;
  place.replaceChildren(...children);
  for (const one of keyed()) one.scrollLeft = scrolled.get(one.dataset.key) ?? 0;
  focusOn(focused);
}

/** Focus the element with a key such as `shelf/3`. If the element is gone or disabled, focus `shelf`. */
export function focusOn(key) {
  if (!key) return;
  const find = (wanted) => document.querySelector(`[data-key="${CSS.escape(wanted)}"]:not(:disabled)`);
  const target = find(key) ?? find(key.replace(/\/[^/]*$/, ""));
  if (target?.tabIndex < 0) target.tabIndex = -1;
  target?.focus({ preventScroll: true });
}

/** Call `react` with a box's text as it is typed, but not while an input method, such as Zhuyin, is composing. */
export function onTyped(box, react) {
  box.oninput = (event) => {
    if (!event.isComposing) react(box.value);
  };
  box.addEventListener("compositionend", () => react(box.value));
}

/** Bind the buttons inside the element `id` to a state key, so that each button sets the key to its value. */
export function segments(id, key) {
  for (const button of byId(id).children) {
    button.onclick = () => update({ [key]: button.value });
    watch([key], () => (button.ariaPressed = String(state[key] === button.value)));
  }
}

/** Fill a <select> with `values`, and bind it to a state key. */
export function menu(select, key, values) {
  select.onchange = () => update({ [key]: select.value });
  watch(["language"], () => {
    select.replaceChildren(...values.map((value) => new Option(nameOf(key, value), value)));
  });
  watch(["language", key], () => (select.value = state[key]));
}

export function titleButton(entry) {
  return element("button.name", { onclick: () => open(entry) }, entry.title);
}

/** Build the row for one recommended item: its title, its reason and any extra elements. */
export function hitRow(hit, ...extras) {
  const words = [titleButton(hit), hit.fallback && badge("fallback"), quiet(hit.reason)];
  return element("li", {}, element("div", {}, words), extras);
}

/** Create an SVG element. */
export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.flat());
  return made;
}

export function table(heads, rows) {
  const head = element("tr", {}, heads.map((word) => element("th", {}, say(word))));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, rows));
}

/** Build the × button that removes a chip. */
export function removeButton(title, onclick) {
  return element("button.remove", { type: "button", onclick, ariaLabel: say("remove", { title }) }, "×");
}
