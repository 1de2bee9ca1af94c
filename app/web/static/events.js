// The page for browsing and exporting events. Its filters are in the address.

import { address, get } from "./api.js";
import { Feed } from "./feed.js";
import { dayRange, EVENTS, isDay, zoneText } from "./format.js";
import { Choice, DayPicker } from "./forms.js";
import { Heading, icon } from "./parts.js";
import { setQuery } from "./route.js";
import { state, streamNamed } from "./state.js";
import { html, usePolled } from "./view.js";

const TYPES = [["", "All types"], ...Object.entries(EVENTS).map(([type, [label]]) => [type, label])];
const NAMES_MS = 300000;

/** Removed cameras are known only from their events: here, the newest page of those of the day or of all time. */
function useCameras(chosen, day) {
  const read = () => get("/v1/events", { ...(day && dayRange(day)), order: "desc", limit: 1000 });
  const [page] = usePolled(read, NAMES_MS, [day]);
  const names = new Set([
    ...state.streams.map(({ name }) => name),
    ...(page?.events.map(({ stream }) => stream) ?? []),
    chosen,
  ]);
  const known = [...names].filter(Boolean).map((name) => [name, streamNamed(name) ? name : `${name} (removed)`]);
  return [["", "All cameras"], ...known];
}

export function EventsPage({ query }) {
  const { stream } = query;
  const [type, day] = [
    Object.hasOwn(EVENTS, query.type) ? query.type : undefined,
    isDay(query.day) ? query.day : undefined,
  ];
  const exported = address("/v1/events.csv", { stream, type, ...(day && dayRange(day)) });
  return html`
    <${Heading} title="Events"><a class="button" href=${exported} download>${icon("download")}Export CSV</a><//>
    <div class="filters">
      <${Choice} label="Camera" options=${useCameras(stream, day)} value=${stream} onChoose=${(stream) => setQuery({ stream })} />
      <${Choice} label="Type" options=${TYPES} value=${type} onChoose=${(type) => setQuery({ type })} />
      <${DayPicker} day=${day} onPick=${(day) => setQuery({ day })} />
      ${day && html`<a href=${address("#/events", { stream, type })}>All days</a>`}
      <small>Times are in ${zoneText()}.</small>
    </div>
    <div class="gallery"><${Feed} key=${exported} size=${24} paged ...${{ stream, type, day }} /></div>
  `;
}
