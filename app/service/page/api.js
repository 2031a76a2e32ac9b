// Calls to the service. The token lives in memory, and travels only in a header.

import { say } from "./words.js";

let credentials = {};

export function useToken(token) {
  credentials = { Authorization: `Bearer ${token}` };
}

/** `parameters` is an object, or pairs where a name repeats. */
export function get(path, parameters = {}) {
  return send(`v1/${path}?${new URLSearchParams(parameters)}`, { headers: credentials });
}

export function post(path, body) {
  const headers = { ...credentials, "Content-Type": "application/json" };
  return send(`v1/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
}

async function send(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error(say("unreachable"));
  });
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw Object.assign(new Error(detail), { status: response.status });
}
