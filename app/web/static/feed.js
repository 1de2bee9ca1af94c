// A list of events, newest first, that grows as they happen.

import { followEvents, get, sleep } from "./api.js";
import { button, dialog, h, icon, show, toast } from "./dom.js";
import { EVENTS, when } from "./format.js";

function open(event, sentence) {
  const picture = event.snapshot && h("img.evidence", { src: event.snapshot, alt: sentence });
  const facts = [when(event.time), event.stream, event.track_id && `person #${event.track_id}`, `event ${event.id}`];
  dialog(sentence, picture, h("p.muted", null, facts.filter(Boolean).join(" · "))).classList.add("wide");
}

function row(event) {
  const [label, tone, describe] = EVENTS[event.type];
  const sentence = describe(event);
  const thumbnail = event.snapshot ? h("img", { loading: "lazy", src: event.snapshot, alt: "" }) : icon("live");
  const facts = [when(event.time), event.stream].filter(Boolean).join(" · ");
  const words = h(
    "span.words",
    null,
    h("b", null, sentence),
    h("small", null, h(`i.dot.${tone}`, { title: label }), facts),
  );
  const item = button(".event", () => open(event, sentence), h("span.thumbnail", null, thumbnail), words);
  return h("li", { "data-id": event.id }, item);
}

/** It holds `size` events, and `size` more for each press of "Older". A filter with `until` does not grow. */
export function feed(filter, signal, { size, paged = false }) {
  const [list, empty] = [h("ol.feed"), h("p.empty", { hidden: true }, "No events.")];
  const older = button(".more", () => load().catch((error) => toast(error.message, "bad")), "Older");
  let room = 0;
  older.hidden = true;

  async function load() {
    const before = list.lastChild?.dataset.id;
    const { events } = await get("/v1/events", { ...filter, order: "desc", limit: size, before });
    if (before !== list.lastChild?.dataset.id) return events; // a second press, or the list has moved on
    list.append(...events.map(row));
    room += size;
    [older.hidden, empty.hidden] = [!paged || events.length < size, list.children.length > 0];
    return events;
  }

  function prepend(event) {
    list.prepend(row(event));
    empty.hidden = true;
    if (list.children.length > room) {
      list.lastChild.remove();
      older.hidden = !paged;
    }
  }

  async function start() {
    try {
      const events = await load();
      show(empty, "No events.");
      if (!filter.until) followEvents(filter, events[0]?.id ?? 0, signal, prepend);
    } catch (error) {
      show(empty, error.message).hidden = false;
      await sleep(3000);
      if (!signal.aborted) start();
    }
  }

  start();
  return [list, empty, older];
}
