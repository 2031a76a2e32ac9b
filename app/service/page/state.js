// The page's state. Each part of the page watches the keys that it depends on.

export const LANGUAGES = ["en", "zh-Hant", "zh-Hans"];

export const state = {
  language: localStorage.getItem("language") ?? languageOf(navigator.language),
  revision: null, // changes with the service's version, stock, blocks and pins
  view: "explore",
  search: "",
  opened: null, // the id of the item that is open
  kind: "both",
  customer: null,
  visit: [], // ids, oldest first
  method: null, // method, approach, variety and novelty start with the service's defaults
  approach: null,
  variety: null,
  novelty: null,
  placement: "home",
  where: [],
  since: "",
  compared: ["blend", "associate", "propagation", "joint"],
  blind: false,
  reader: 0, // the number of restarts; each restart begins a new round in the Compare view
  mayWrite: false,
};

function languageOf(tag) {
  if (!tag.startsWith("zh")) return "en";
  return /Hant|TW|HK|MO/.test(tag) ? "zh-Hant" : "zh-Hans";
}

const watchers = [];

export function update(changes) {
  Object.assign(state, changes);
  for (const { keys, react } of watchers) {
    if (keys.some((key) => key in changes)) react();
  }
}

/** Call `react` now, and whenever one of the keys changes. */
export function watch(keys, react) {
  watchers.push({ keys, react });
  react();
}

export function visitWithout(itemId) {
  return state.visit.filter((other) => other !== itemId);
}

/** Open an item, and add it to the end of the visit, as viewing a product in a shop would. */
export function open({ item_id }) {
  update({ opened: item_id, visit: [...visitWithout(item_id), item_id] });
}

/** Return the request fields that describe the shopper, the approach and the language. */
export function shopper() {
  const { customer, visit, approach, language } = state;
  return { customer, items: visit, approach, language };
}

watch(["language"], () => localStorage.setItem("language", state.language));
