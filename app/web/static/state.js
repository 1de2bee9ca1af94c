// What every page knows, refreshed from the service.

import { get } from "./api.js";

export const state = { session: null, site: null, streams: [], problems: [], reachable: true };
const changes = new EventTarget();

export const isAdmin = () => state.session?.role === "admin";
export const streamNamed = (name) => state.streams.find((stream) => stream.name === name);

/** Call `listener` now and after each refresh, until `signal` aborts. */
export function watch(signal, listener) {
  changes.addEventListener("change", listener, { signal });
  listener();
}

/** While the service is out of reach, every count reads as unknown. */
export async function refresh() {
  try {
    const health = get("/healthz").catch(() => ({ problems: ["the service is starting"] }));
    const [{ streams }, site, { problems }] = await Promise.all([get("/v1/streams"), get("/v1/site"), health]);
    Object.assign(state, { streams, site, problems, reachable: true });
  } catch (error) {
    const streams = state.streams.map((stream) => ({ ...stream, people: null, state: "unknown", error: null }));
    Object.assign(state, { streams, reachable: false });
    throw error;
  } finally {
    changes.dispatchEvent(new Event("change"));
  }
}
