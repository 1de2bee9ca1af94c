// The page for browsing and exporting events.

import { address } from "./api.js";
import { h, heading, icon, show } from "./dom.js";
import { feed } from "./feed.js";
import { dayAfter, EVENTS } from "./format.js";
import { input, select } from "./forms.js";
import { state } from "./state.js";

export function eventsPage(signal, camera) {
  const stream = select("Camera", [["", "All cameras"], ...state.streams.map(({ name }) => [name, name])], camera);
  const type = select("Type", [["", "All types"], ...Object.entries(EVENTS).map(([key, [label]]) => [key, label])]);
  const day = input("day", null, { type: "date", "aria-label": "Day", max: "2999-12-31" });
  const exporter = h("a.button", { download: "events.csv" }, icon("download"), "Export CSV");
  const results = h("div.gallery");
  let shown = new AbortController();

  function update() {
    const times = day.value ? { since: `${day.value}T00:00`, until: `${dayAfter(day.value)}T00:00` } : {};
    const filter = { stream: stream.value, type: type.value, ...times };
    shown.abort();
    shown = new AbortController();
    exporter.href = address("/v1/events.csv", filter);
    show(results, feed(filter, shown.signal, { size: 24, paged: true }));
  }

  signal.addEventListener("abort", () => shown.abort());
  update();
  return [heading("Events", exporter), h("div.filters", { onchange: update }, stream, type, day), results];
}
