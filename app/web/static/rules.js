// A camera's zones and lines, each with its count.

import { request, streamPath } from "./api.js";
import { button, chip, h, icon } from "./dom.js";
import { duration, gapText, when } from "./format.js";
import { confirmThen } from "./forms.js";
import { scheduleText } from "./schedule.js";
import { isAdmin } from "./state.js";

function describe(zone) {
  return [
    zone.ignore ? "Ignored" : "Entry",
    zone.loiter_s && `loitering after ${duration(zone.loiter_s)}`,
    zone.max_people !== null && `more than ${zone.max_people}`,
    zone.require.length > 0 && `needs ${zone.require.join(" and ")}`,
    scheduleText(zone.schedule),
  ];
}

function row(symbol, name, facts, count, edit) {
  const words = h("span.words", null, h("b", null, name), h("small", null, facts.filter(Boolean).join(" · ")));
  const change =
    isAdmin() && h("button.quiet", { type: "button", onclick: edit, "aria-label": `Edit ${name}` }, "Edit");
  return h("li", null, icon(symbol), words, count, change);
}

function zoneRow(zone, counts, edit) {
  const status = counts?.zones?.find((each) => each.name === zone.name);
  const tone = status?.armed ? (status.people ? "bad" : "ok") : "plain";
  const count = status ? `${status.people} inside${status.armed ? "" : ", off"}` : "unknown";
  return row("zone", zone.name, describe(zone), !zone.ignore && chip(tone, count), () => edit("zones", zone));
}

function lineRow(line, counts, edit) {
  const total = counts?.lines.find((each) => each.id === line.id);
  const facts = [
    total && `Since ${when(total.since)}`,
    total && gapText(total.unwatched_s),
    scheduleText(line.schedule),
  ];
  const count = total ? chip("info", `${total.in} in, ${total.out} out`) : chip("plain", "unknown");
  return row("line", line.name, facts, count, () => edit("lines", line));
}

function reset(name) {
  const perform = () => request("DELETE", `${streamPath(name)}/counts`);
  confirmThen(
    "Reset the totals?",
    "Every line of this camera starts from zero. Each day's counts stay.",
    "Reset",
    perform,
  );
}

/** `counts` is null while they are unknown. `edit(kind, shape)` opens the editor. */
export function ruleList(stream, counts, edit) {
  const rows = [
    stream.zones.map((zone) => zoneRow(zone, counts, edit)),
    stream.lines.map((line) => lineRow(line, counts, edit)),
  ];
  const advice = "A zone raises an alert when someone steps into it. A line counts people in and out.";
  const tools = [
    button("", () => edit("zones"), icon("zone"), "Draw zone"),
    button("", () => edit("lines"), icon("line"), "Draw line"),
    stream.lines.length > 0 && button(".quiet", () => reset(stream.name), "Reset totals"),
  ];
  return [
    rows.flat().length ? h("ul.rows", null, rows) : h("p.muted", null, advice),
    isAdmin() && h("div.actions", null, tools),
  ];
}
