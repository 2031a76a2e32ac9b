// Call the service's HTTP API. The access token is kept only in memory, and sent only in a header.

import { say } from "./words.js";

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

async function send(address, options) {
  const sent = token;
  const headers = { "Content-Type": "application/json" };
  if (sent) headers.Authorization = `Bearer ${sent}`;
  const response = await fetch(address, { ...options, headers }).catch(() => {
    throw new Error(say("unreachable"));
  });
  if (response.ok) return response.json();
  if (response.status === 401) {
    // Ask for a token, unless a new one was entered meanwhile. All rejected calls share one prompt.
    if (sent === token) {
      tokenPrompt ??= askForToken().finally(() => (tokenPrompt = null));
      await tokenPrompt;
    }
    return send(address, options);
  }
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw Object.assign(new Error(detail), { status: response.status });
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

/** Fetch a Map from item id to title. An id that is not in the catalogue maps to itself. */
export async function titlesOf(ids) {
  const distinct = [...new Set(ids)];
  const titles = new Map(ids.map((id) => [id, id]));
  for (let start = 0; start < distinct.length; start += 100) {
    const entries = await get("items", distinct.slice(start, start + 100).map((id) => ["item", id]));
    for (const { item_id, title } of entries) titles.set(item_id, title);
  }
  return titles;
}
