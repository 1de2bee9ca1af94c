// The page for browsing and exporting events. Its filters are in the address.

import { address, get } from "./api.js";
import { shapesOf } from "./disarm.js";
import { Feed } from "./feed.js";
import { dayRange, EVENTS, isDay, zoneText } from "./format.js";
import { Choice, DayPicker } from "./forms.js";
import { Button, Heading, icon } from "./parts.js";
import { setQuery } from "./route.js";
import { siteCameras, streamNamed, titleOf } from "./state.js";
import { html, usePolled } from "./view.js";

const TYPES = [["", "All types"], ...Object.entries(EVENTS).map(([type, [label]]) => [type, label])];
const NAMES_MS = 300000;

/** Removed cameras are known only from the newest page of `records`, which are "events" or "incidents". */
export function useCameras(records, chosen, day) {
  const read = () => get(`/v1/${records}`, { ...(day && dayRange(day)), order: "desc", limit: 1000 });
  const [page] = usePolled(read, NAMES_MS, [day]);
  const names = new Set([
    ...siteCameras().map(({ name }) => name),
    ...(page?.[records].map(({ stream }) => stream) ?? []),
    chosen,
  ]);
  const known = [...names]
    .filter(Boolean)
    .map((name) => [name, streamNamed(name) ? titleOf(name) : `${name} (removed)`]);
  return [["", "All cameras"], ...known];
}

export function EventsPage({ query }) {
  const { stream, zone } = query;
  const shapes = siteCameras()
    .filter(({ name }) => !stream || name === stream)
    .flatMap(shapesOf);
  const zones = [...new Set([...shapes.map(({ name }) => name), zone])].filter(Boolean).map((name) => [name, name]);
  const [type, day] = [
    Object.hasOwn(EVENTS, query.type) ? query.type : undefined,
    isDay(query.day) ? query.day : undefined,
  ];
  const exported = address("/v1/events.csv", { stream, zone, type, ...(day && dayRange(day)) });
  return html`
    <${Heading} title="Events"><a class="button" href=${exported} download>${icon("download")}Export CSV</a><//>
    <div class="filters">
      <${Choice} label="Camera" options=${useCameras("events", stream, day)} value=${stream}
        onChoose=${(stream) => setQuery({ stream, zone: null })} />
      <${Choice} label="Zone or line" options=${[["", "All zones"], ...zones]} value=${zone}
        onChoose=${(zone) => setQuery({ zone })} />
      <${Choice} label="Type" options=${TYPES} value=${type} onChoose=${(type) => setQuery({ type })} />
      <${DayPicker} day=${day} onPick=${(day) => setQuery({ day })} />
      ${day && html`<${Button} kind="quiet" onClick=${() => setQuery({ day: null })}>All days<//>`}
      <small>${`Times are in ${zoneText()}.`}</small>
    </div>
    <div class="gallery"><${Feed} key=${exported} size=${24} paged ...${{ stream, zone, type, day }} /></div>
  `;
}
