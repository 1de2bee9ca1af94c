// What every page knows, refreshed from the service. Each change renders the page again.

import { get } from "./api.js";

export const REFRESH_MS = 1000;
export const INCIDENTS_MS = 2000;
const STALE_MS = 3000;
const SLOWEST_REFRESH_MS = 10000;
const OPEN_SHOWN = 3;

export const state = {
  session: undefined, // until the service has said whether there is one
  site: null,
  streams: [],
  problems: [],
  open: { incidents: [], count: 0 }, // the newest open incidents, and their count
  disarmed: [],
  clockAheadMs: 0, // the service's, of the browser's
  isCurrent: false,
  silent: false, // the service is being asked, and does not answer
  dialogs: [],
  toast: null,
};
export const changes = new EventTarget();

let [staleTimer, refreshedAt, asked, answered] = [null, 0, 0, 0];

export function update(fields) {
  Object.assign(state, fields);
  changes.dispatchEvent(new Event("change"));
}

export const isAdmin = () => state.session?.role === "admin";
export const mayRespond = () => isAdmin() || state.session?.role === "guard";
export const streamNamed = (name) => state.streams.find((stream) => stream.name === name);
export const titleOf = (name) => streamNamed(name)?.display_name ?? name;

/** The streams that are not trials. */
export const siteCameras = () => state.streams.filter(({ trial }) => !trial);

/** A hidden tab asks nothing, so there the silence is no sign of a fault. */
function goStale() {
  const unknown = { people: null, watching: false, overloaded: false, state: "unknown", error: null };
  const streams = state.streams.map((stream) => ({ ...stream, ...unknown }));
  update({ streams, isCurrent: false, silent: !document.hidden });
}

/**
 * What was read goes stale by the clock, since a service that hangs fails no request for a long time. Any answer puts
 * that off for a while, because on a weak link a refresh waits behind the pictures.
 */
function putOffStaleness() {
  if (!state.isCurrent || performance.now() - refreshedAt > SLOWEST_REFRESH_MS) return;
  clearTimeout(staleTimer);
  staleTimer = setTimeout(goStale, STALE_MS);
}

export async function refresh() {
  const turn = ++asked;
  const starting = ({ status }) => ({ problems: status === 503 ? ["the service is starting"] : [] });
  const reads = [get("/v1/streams"), get("/v1/site"), get("/v1/disarm"), get("/healthz").catch(starting)];
  try {
    const [{ streams }, site, { disarmed }, { problems }] = await Promise.all(reads);
    if (turn < answered) return;
    [answered, refreshedAt] = [turn, performance.now()];
    const clockAheadMs = Date.parse(site.local_time) - Date.now();
    update({ streams, site, problems, disarmed, clockAheadMs, isCurrent: true, silent: false });
    putOffStaleness();
  } catch (error) {
    if (!state.isCurrent) update({ silent: true });
    throw error;
  }
}

/** Apart from `refresh`, since this needs the disk, and the cameras must be seen while that fails. */
export async function refreshIncidents() {
  try {
    const { incidents, counts } = await get("/v1/incidents", { state: "open", limit: OPEN_SHOWN });
    update({ open: { incidents, count: counts.open } });
  } catch (error) {
    if (error.status >= 500) update({ open: { ...state.open, unreadable: true } });
  }
}

addEventListener("answered", putOffStaleness);
