// Keep the page's state in the URL fragment (after the #), which browsers never send to a server.

import { state, update, watch } from "./state.js";

// A change to one of these keys adds a browser history entry, so that Back undoes the change.
const HISTORY_KEYS = ["view", "opened", "customer", "placement"];
const KEYS = [...HISTORY_KEYS, "search", "kind", "visit", "method", "approach", "variety", "novelty", "where", "since", "breakdown"];

/** Keep the state and the URL in step. `choices` lists the allowed values of the keys that have few. */
export function startAddress(choices) {
  const defaults = { ...state };

  function valueIn(given, key) {
    if (Array.isArray(defaults[key])) return given.getAll(key);
    const value = given.get(key);
    if (value === null || (key in choices && !choices[key].includes(value))) return defaults[key];
    if (typeof defaults[key] !== "number") return value;
    return Math.min(Math.max(Number(value) || 0, 0), 1);
  }

  function read() {
    const given = new URLSearchParams(location.hash.slice(1));
    return Object.fromEntries(KEYS.map((key) => [key, valueIn(given, key)]));
  }

  function write() {
    const shown = read();
    if (KEYS.every((key) => String(shown[key]) === String(state[key]))) return;
    const changed = KEYS.filter((key) => state[key] !== defaults[key]);
    const parameters = new URLSearchParams();
    for (const key of changed) {
      const values = Array.isArray(state[key]) ? state[key] : [state[key]];
      for (const value of values) parameters.append(key, value);
    }
    const hash = parameters.toString();
    const address = hash ? `#${hash}` : location.pathname;
    const addsHistoryEntry = HISTORY_KEYS.some((key) => shown[key] !== state[key]);
    if (addsHistoryEntry) history.pushState(null, "", address);
    else history.replaceState(null, "", address);
  }

  update(read());
  addEventListener("popstate", () => update(read()));
  watch(KEYS, write);
}
