// The page's state. Each part of the page watches the keys that it depends on.

export const LANGUAGES = ["en", "zh-Hant", "zh-Hans"];

export const state = {
  language: localStorage.getItem("language") ?? languageOf(navigator.language),
  model: null, // the service's latest answer to /v1/model
  revision: null, // changes with the service's version, stock and rules
  online: true, // false from a call that got no answer until the next successful poll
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
  draft: null, // a boost that is being previewed, and is not saved
  since: "",
  breakdown: "shelf",
  rowsShown: 0, // how many rows of the breakdown are shown
  refreshed: 0, // when the results were last asked for again
  plan: null, // the request for the experiment's plan, once the user has asked
  tally: {},
  compared: ["blend", "associate", "propagation", "joint"],
  blind: false,
  rounds: {}, // the present reader's rounds in the Compare view
};

/** The keys that outlast a reload of this tab, although the address does not hold them. */
const TAB_KEYS = ["draft", "compared", "blind", "rounds"];
Object.assign(state, JSON.parse(sessionStorage.getItem("state")));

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

export function saveForReload() {
  sessionStorage.setItem("state", JSON.stringify(Object.fromEntries(TAB_KEYS.map((key) => [key, state[key]]))));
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
watch(TAB_KEYS, saveForReload);
