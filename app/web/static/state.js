// What every page knows, refreshed from the service. Each change renders the page again.

import { get } from "./api.js";

export const REFRESH_MS = 1000;
const STALE_MS = 3000;

/** `session` is undefined until the service has said whether there is one. */
export const state = { session: undefined, site: null, streams: [], problems: [], dialogs: [], toast: null };
export const changes = new EventTarget();

let [staleTimer, asked, answered] = [null, 0, 0];

export function update(fields) {
  Object.assign(state, fields);
  changes.dispatchEvent(new Event("change"));
}

export const isAdmin = () => state.session?.role === "admin";
export const streamNamed = (name) => state.streams.find((stream) => stream.name === name);

/** A hidden tab asks nothing, so there the silence is no sign of a fault. */
function goStale() {
  const unknown = { people: null, watching: false, overloaded: false, state: "unknown", error: null };
  update({ streams: state.streams.map((stream) => ({ ...stream, ...unknown })), silent: !document.hidden });
}

/** What was read goes stale by the clock, since a service that hangs fails no request for a long time. */
export async function refresh() {
  const turn = ++asked;
  const health = get("/healthz").catch(({ status }) => ({
    problems: status === 503 ? ["the service is starting"] : [],
  }));
  try {
    const [{ streams }, site, { problems }] = await Promise.all([get("/v1/streams"), get("/v1/site"), health]);
    if (turn < answered) return;
    answered = turn;
    clearTimeout(staleTimer);
    staleTimer = setTimeout(goStale, STALE_MS);
    update({ streams, site, problems, silent: false });
  } catch (error) {
    if (state.streams[0]?.state === "unknown") update({ silent: true });
    throw error;
  }
}
