// Call the service's HTTP API. The access token is kept only in memory, and sent only in a header.

import { state, update } from "./state.js";
import { hasWord, say } from "./words.js";

const TIMEOUT_MILLISECONDS = 60_000;
let token = null;
let tokenPrompt = null;

/** Send a GET request. `parameters` is an object, or an array of pairs if a name repeats. */
export function get(path, parameters = {}) {
  return send(`v1/${path}?${new URLSearchParams(parameters)}`, {});
}

export function post(path, body) {
  return send(`v1/${path}`, { method: "POST", body: JSON.stringify(body) });
}

/** Request a list as a preview. The service does not record it, because no shopper sees it. */
export function preview(path, body) {
  return post(path, { ...body, preview: true });
}

/** Return the service's answer: parsed if it is JSON, or else as a Blob. */
async function send(address, options) {
  const sent = token;
  const headers = { "Content-Type": "application/json" };
  if (sent) headers.Authorization = `Bearer ${sent}`;
  let response, body;
  try {
    response = await fetch(address, { ...options, headers, signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS) });
    body = await (response.headers.get("Content-Type")?.includes("json") ? response.json() : response.blob());
  } catch {
    update({ online: false });
    throw new Error(say("unreachable"));
  }
  if (response.ok) return body;
  if (response.status !== 401) throw refusal(response.status, body);
  // Ask for a token, unless a new one was entered meanwhile. All rejected calls share one prompt.
  if (sent === token) {
    tokenPrompt ??= askForToken().finally(() => (tokenPrompt = null));
    await tokenPrompt;
  }
  return send(address, options);
}

/** Make an error that gives a refusal's cause in the page's language. `detail` is the service's own English. */
function refusal(status, { detail, code, value }) {
  const word = [`refused.${code}`, `status.${status}`].find(hasWord) ?? "status.other";
  return Object.assign(new Error(say(word, { value, status })), { status, code, detail });
}

async function askForToken() {
  const dialog = document.getElementById("lock");
  const box = document.getElementById("token");
  document.getElementById("why-locked").textContent = say(token ? "tokenWrong" : "tokenHint");
  dialog.showModal();
  await new Promise((closed) => (dialog.onclose = closed));
  token = box.checkValidity() ? box.value.trim() : null;
  box.value = "";
}

/** Fetch the model's summary, and redraw the page if the model has changed or the service is back. */
export async function refreshModel() {
  const model = await get("model");
  const summary = ({ revision, may_write, today }) => `${revision} ${may_write} ${today}`;
  const isNew = !state.online || !state.model || summary(model) !== summary(state.model);
  if (isNew) update({ model, revision: model.revision, online: true });
}

/** Fetch a Map from item id to the catalogue's entry. An unknown id gets an entry that is marked `unknown`. */
export async function entriesOf(ids) {
  const entries = new Map(ids.map((id) => [id, { item_id: id, title: id, unknown: true }]));
  const distinct = [...entries.keys()];
  for (let start = 0; start < distinct.length; start += 100) {
    const found = await get("items", distinct.slice(start, start + 100).map((id) => ["item", id]));
    for (const entry of found) entries.set(entry.item_id, entry);
  }
  return entries;
}

/** Fetch a Map from item id to title. An id that is not in the catalogue maps to itself. */
export async function titlesOf(ids) {
  return new Map([...(await entriesOf(ids))].map(([id, { title }]) => [id, title]));
}

/** Count the titles on offer that meet all the conditions. The service refuses a bad condition. */
export async function countMeeting(conditions) {
  return (await get("count", conditions.map((condition) => ["where", condition]))).count;
}
