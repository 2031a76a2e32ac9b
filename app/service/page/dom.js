// Helpers that build the page. They never parse HTML, so the shop's text cannot inject markup.

import { open, state, update, watch } from "./state.js";
import { nameOf, say } from "./words.js";

export const byId = (id) => document.getElementById(id);

/** Create an element, as in `element("p.quiet", { title: "…" }, child, …)`. Empty and false children are skipped. */
export function element(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  made.classList.add(...classes);
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

export const quiet = (text) => element("p.quiet", {}, text);
export const empty = (word) => element("p.empty", {}, say(word));
export const fault = (error) => element("p.fault", { role: "alert" }, error.message);
export const badge = (word) => element("span.badge", {}, say(word));
export const percent = (share) => `${Math.round(100 * share)}%`;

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
    if (turn !== latest) return;
    place.replaceChildren(...[content].flat().filter(Boolean));
    place.ariaBusy = "false";
    place.dispatchEvent(new Event("shown"));
  });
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
