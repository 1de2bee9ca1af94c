// A camera's zones and lines, each with its count.

import { get, request, streamPath } from "./api.js";
import { isDisarmed } from "./disarm.js";
import { exactDuration, gapText, when } from "./format.js";
import { confirmThen } from "./forms.js";
import { flowText, isUnknown } from "./history.js";
import { Button, chip, dotted, icon, Panel, Row } from "./parts.js";
import { isAdmin, state } from "./state.js";
import { html, usePolled } from "./view.js";
import { isArmedNow, scheduleText } from "./week.js";

const COUNTS_MS = 1000;

function editButton(shape, edit) {
  return isAdmin() && html`<${Button} kind="quiet" aria-label="Edit ${shape.name}" onClick=${edit}>Edit<//>`;
}

/** A zone with a limit of its own alerts on that, and not on entry. */
function purposeOf(zone, isTrial) {
  const limits = [
    zone.loiter_s && `loitering after ${exactDuration(zone.loiter_s)}`,
    zone.max_people !== null && `more than ${zone.max_people}`,
    zone.require.length > 0 && `no ${zone.require.join(" or ")}`,
    zone.down_s && `someone down for ${exactDuration(zone.down_s)}`,
    zone.near_plant_m && `someone within ${zone.near_plant_m} m of moving plant`,
  ];
  const causes = limits.filter(Boolean).join(", ") || "entry";
  const verbs = isTrial ? ["Would alert on", "Would record"] : ["Alerts on", "Only records"];
  return zone.ignore ? "Ignored" : `${verbs[zone.alert ? 0 : 1]} ${causes}`;
}

function conditionsOf(stream, shape) {
  return [
    shape.labels.join() !== "person" && `for ${shape.labels.join(" and ")}`,
    shape.dwell_s && `visits from ${exactDuration(shape.dwell_s)}`,
    shape.min_score && `scores from ${shape.min_score}`,
    scheduleText(shape.schedule),
    shape.alert && !shape.ignore && isDisarmed(stream, shape) && "disarmed",
  ];
}

function ZoneRow({ stream, zone, status, edit }) {
  const facts = dotted(purposeOf(zone, stream.trial), conditionsOf(stream, zone));
  const tone = status?.armed ? (status.people ? "bad" : "ok") : "plain";
  const count = status ? `${status.people} inside${status.armed ? "" : ", off"}` : "unknown";
  return html`
    <${Row} symbol="zone" title=${zone.name} facts=${facts}>
      ${!zone.ignore && chip(tone, count)}${editButton(zone, edit)}
    <//>
  `;
}

function LineRow({ stream, line, total, edit }) {
  const isKnown =
    total && !stream.trial && !isUnknown(stream, { ...total, until: state.site.local_time, lines: [total] });
  const since = isKnown && [`Since ${when(total.since)}`, gapText(total.unwatched_s)];
  const byLabel = isKnown && line.labels.length > 1 && flowText(total);
  const facts = dotted(line.alert && "Alerts when crossed", byLabel, since, conditionsOf(stream, line));
  const armed = isArmedNow(line.schedule);
  const uncounted = stream.trial ? "not counted in a trial" : "unknown";
  const count = (isKnown ? `${total.in} in, ${total.out} out` : uncounted) + (armed ? "" : ", off");
  return html`<${Row} symbol="line" title=${line.name} facts=${facts}>
    ${chip(isKnown && armed ? "info" : "plain", count)}${editButton(line, edit)}
  <//>`;
}

function reset(name) {
  const consequence = "Every line of this camera starts from zero. Each day's counts stay.";
  confirmThen("Reset the totals?", consequence, "Reset", () => request("DELETE", `${streamPath(name)}/counts`));
}

/** `edit(kind, shape)` opens the editor. */
export function Rules({ stream, edit }) {
  const [polled] = usePolled(() => get(`${streamPath(stream.name)}/counts`), COUNTS_MS);
  const counts = state.isCurrent ? polled : null;
  const zones = stream.zones.map((zone) => {
    const status = counts?.zones?.find((each) => each.name === zone.name);
    return html`<${ZoneRow} key=${zone.id} ...${{ stream, zone, status }} edit=${() => edit("zones", zone)} />`;
  });
  const lines = stream.lines.map((line) => {
    const total = counts?.lines.find((each) => each.id === line.id);
    return html`<${LineRow} key=${line.id} ...${{ stream, line, total }} edit=${() => edit("lines", line)} />`;
  });
  return html`<${Panel} title="Zones and lines">
    ${
      zones.length + lines.length
        ? html`<ul class="rows">${zones}${lines}</ul>`
        : html`<p class="muted">A zone raises an alert when someone steps into it. A line counts people in and out.</p>`
    }
    ${
      isAdmin() &&
      html`<div class="actions">
      <${Button} onClick=${() => edit("zones")}>${icon("zone")}Draw zone<//>
      <${Button} onClick=${() => edit("lines")}>${icon("line")}Draw line<//>
      ${lines.length > 0 && html`<${Button} kind="quiet" onClick=${() => reset(stream.name)}>Reset totals<//>`}
    </div>`
    }
  <//>`;
}
