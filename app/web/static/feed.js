// A list of events, newest first, that grows as they happen.

import { address, followEvents, get, sleep } from "./api.js";
import { dayOf, dayRange, EVENTS, eventText, when } from "./format.js";
import { Button, complain, dotted, icon, openDialog, Panel } from "./parts.js";
import { titleOf } from "./state.js";
import { html, useState, useTask } from "./view.js";

const RETRY_MS = 3000;

function open(event) {
  const who = event.track_id && `${event.label ?? "person"} #${event.track_id}`;
  const content = html`
    ${event.snapshot && html`<img class="evidence" src=${event.snapshot} alt=${eventText(event)} />`}
    <div class="caption">
      <p class="muted">${dotted(when(event.time), titleOf(event.stream), who, `event ${event.id}`)}</p>
      ${event.stream && html`<a href=${address("#/events", { stream: event.stream })}>This camera's events</a>`}
    </div>
  `;
  openDialog(eventText(event), () => content, "wide");
}

export function Thumbnail({ src }) {
  return html`<span class="thumbnail">${src ? html`<img loading="lazy" src=${src} alt="" />` : icon("live")}</span>`;
}

function Entry({ event }) {
  const [label, tone = "plain"] = EVENTS[event.type] ?? [];
  return html`<li>
    <${Button} kind="event" onClick=${() => open(event)}>
      <${Thumbnail} src=${event.snapshot} />
      <span class="words">
        <b>${eventText(event)}</b>
        <small><i class="dot ${tone}" title=${label} />${dotted(when(event.time), titleOf(event.stream))}</small>
      </span>
    <//>
  </li>`;
}

export function EventList({ events }) {
  return html`<ol class="feed">${events.map((event) => html`<${Entry} key=${event.id} event=${event} />`)}</ol>`;
}

/** It holds `size` events, and `size` more for each press of "Older". Give it a new `key` with each new filter. */
export function Feed({ stream, zone, type, day, size, paged = false }) {
  const [{ events, hasOlder, problem }, setList] = useState({ events: null, room: 0 });

  async function load(before) {
    const query = { stream, zone, type, ...(day && dayRange(day)), order: "desc", limit: size, before };
    const { events: page } = await get("/v1/events", query);
    setList((list) => {
      if (list.events?.at(-1)?.id !== before) return list; // a second press, or the list has moved on
      return { events: [...(list.events ?? []), ...page], room: list.room + size, hasOlder: page.length === size };
    });
    return page;
  }

  function prepend(event) {
    if (day && dayOf(event.time) !== day) return;
    setList(({ events, room, hasOlder }) => {
      return { events: [event, ...events].slice(0, room), room, hasOlder: hasOlder || events.length >= room };
    });
  }

  async function start(signal) {
    try {
      // Read first, so that the socket neither replays the days since `day` nor misses what happens meanwhile.
      const [newest] = day ? (await get("/v1/events", { order: "desc", limit: 1 })).events : [];
      const [first] = await load();
      followEvents({ stream, zone, type }, Math.max(newest?.id ?? 0, first?.id ?? 0), signal, prepend);
    } catch (error) {
      setList((list) => ({ ...list, problem: error.message }));
      await sleep(RETRY_MS);
      if (!signal.aborted) start(signal);
    }
  }

  const loadOlder = () => load(events.at(-1).id).catch(complain);
  useTask(start, []);
  if (!events?.length) return html`<p class="empty">${events ? "No events." : problem}</p>`;
  return html`
    <${EventList} events=${events} />
    ${paged && hasOlder && html`<${Button} kind="more" onClick=${loadOlder}>Older<//>`}
  `;
}

export function LatestEvents({ stream, size }) {
  const all = html`<a href=${address("#/events", { stream })}>See all</a>`;
  return html`<${Panel} title="Latest events" tools=${all}><${Feed} ...${{ stream, size }} /><//>`;
}
