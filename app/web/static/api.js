// Talking to the service.

import { explain, Refusal } from "./refusals.js";

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const streamPath = (name) => `/v1/streams/${encodeURIComponent(name)}`;

const READ_LIMIT_MS = 15000;

/** The reply's JSON, or null if it has none, and its ETag. A Blob is sent as it is, and any other body as JSON. */
async function exchange(method, path, body, headers = {}) {
  const isJson = body !== undefined && !(body instanceof Blob);
  let reply, text;
  try {
    reply = await fetch(path, {
      method,
      headers: { "Content-Type": isJson ? "application/json" : "application/octet-stream", ...headers },
      body: isJson ? JSON.stringify(body) : body,
      signal: method === "GET" ? AbortSignal.timeout(READ_LIMIT_MS) : null,
    });
    text = await reply.text();
  } catch {
    throw new Refusal("The service cannot be reached.");
  }
  const value = text && reply.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
  if (reply.status === 401 && path !== "/v1/session") dispatchEvent(new Event("unauthorized"));
  if (!reply.ok) throw explain(reply.status, value?.detail);
  dispatchEvent(new Event("answered"));
  return [value, reply.headers.get("ETag")];
}

export const request = async (method, path, body) => (await exchange(method, path, body))[0];

export const get = (path, query) => request("GET", address(path, query));

export const isSame = (first, second) => JSON.stringify(first) === JSON.stringify(second);

export function stale(what) {
  const advice = "Reload the page to see it as it is now, and make your change again.";
  return new Refusal(`Not saved: someone else has changed ${what} since you opened it. ${advice}`);
}

/** PATCH `path` with what `changesTo` makes of a fresh read, unless it changes again in between. */
export async function amend(path, what, changesTo) {
  const [current, tag] = await exchange("GET", path);
  try {
    return (await exchange("PATCH", path, changesTo(current), { "If-Match": tag }))[0];
  } catch (error) {
    throw error.status === 412 ? stale(what) : error;
  }
}

/** Save the `fields` that differ from `original`, as a form showed it. What others have changed meanwhile stays. */
export function saveFields(path, what, original, fields) {
  const changes = Object.entries(fields).filter(([name, value]) => !isSame(value, original[name]));
  return amend(path, what, (current) => {
    const clashes = ([name, value]) => !isSame(current[name], original[name]) && !isSame(current[name], value);
    if (changes.some(clashes)) throw stale(what);
    return Object.fromEntries(changes);
  });
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Run `work` again and again until `signal` aborts, never two at once, and not while the tab is hidden. */
export async function every(ms, signal, work) {
  while (!signal.aborted) {
    const due = sleep(ms);
    try {
      if (!document.hidden) await work();
    } catch (error) {
      if (!(error instanceof Refusal)) reportError(error); // the banner reports an absent service
    }
    await due;
  }
}

/** Hand `take` each event after the id `after`, through any number of lost connections. */
export function followEvents(filter, after, signal, take) {
  if (signal.aborted) return;
  const socket = new WebSocket(location.origin.replace("http", "ws") + address("/v1/events/ws", { ...filter, after }));
  const close = () => socket.close();
  signal.addEventListener("abort", close);
  socket.onmessage = ({ data }) => {
    const event = JSON.parse(data);
    after = event.id;
    take(event);
  };
  socket.onclose = () => {
    signal.removeEventListener("abort", close);
    setTimeout(() => followEvents(filter, after, signal, take), 2000);
  };
}
