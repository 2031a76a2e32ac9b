// What the page shows, in one place. Parts of the page watch the keys that they depend on.

export const state = {
  language: localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh-Hant" : "en"),
  view: "explore",
  search: "",
  opened: null, // the id of the title on show
  kind: "both",
  customer: null,
  visit: [], // entries, oldest first
  method: "blend",
  approach: "hybrid",
  compared: ["blend", "associate", "propagation", "joint"],
  blind: false,
  tally: JSON.parse(localStorage.getItem("tally") ?? "{}"),
};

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
  return state.visit.filter((entry) => entry.item_id !== itemId);
}

/** As in a shop, a title that is opened becomes the latest step of the visit. */
export function open({ item_id, title }) {
  update({ opened: item_id, visit: [...visitWithout(item_id), { item_id, title }] });
}

/** The part of a request that says whom it is for. */
export function shopper() {
  const { customer, visit, approach, language } = state;
  return { customer, items: visit.map((entry) => entry.item_id), approach, language };
}

watch(["language"], () => localStorage.setItem("language", state.language));
watch(["tally"], () => localStorage.setItem("tally", JSON.stringify(state.tally)));
