// Incidents in lists: those that wait for someone, and all of them.

import { get, request } from "./api.js";
import { useCameras } from "./events.js";
import { Thumbnail } from "./feed.js";
import { capital, dayRange, duration, isDay, when } from "./format.js";
import { Choice, DayPicker } from "./forms.js";
import { Button, chip, complain, dotted, Heading, Panel } from "./parts.js";
import { setQuery } from "./route.js";
import { INCIDENTS_MS, mayRespond, refreshIncidents, state, titleOf } from "./state.js";
import { html, usePolled, useState } from "./view.js";

const PAGE = 24;
const MOST = 1000; // that the service gives at once
const STATES = { open: ["bad", "Open"], acknowledged: ["ok", "Acknowledged"], false_alarm: ["plain", "False alarm"] };
const SHOWN = [
  ["", "All incidents"],
  ...Object.entries(STATES).map(([name, [, label]]) => [name, label]),
  ["kept", "Kept"],
];

/** A button that changes some `fields` of an incident, and then calls `changed`. */
export function Change({ incident, fields, changed, kind, children }) {
  function respond({ detail: clicks }) {
    if (clicks > 1) return; // by a double click's second half, another incident may have moved under the pointer
    request("PATCH", `/v1/incidents/${incident.id}`, fields).then(changed).then(refreshIncidents, complain);
  }
  return html`<${Button} kind=${kind} onClick=${respond}>${children}<//>`;
}

export function Verdicts({ incident, changed }) {
  return html`
    <${Change} kind="primary" fields=${{ state: "acknowledged" }} ...${{ incident, changed }}>Acknowledge<//>
    <${Change} fields=${{ state: "false_alarm" }} ...${{ incident, changed }}>False alarm<//>
  `;
}

export const stateChips = (incident) => [chip(...STATES[incident.state]), incident.keep && chip("info", "Kept")];

export function incidentFacts({ stream, started, ended, state, handled_by: handler }) {
  const length = ended ? duration((Date.parse(ended) - Date.parse(started)) / 1000) : "going on now";
  return dotted(titleOf(stream), when(started), length, state !== "open" && handler && `handled by ${handler}`);
}

function IncidentList({ incidents, changed }) {
  const tail = (incident) =>
    incident.state === "open" && mayRespond()
      ? html`<${Verdicts} ...${{ incident, changed }} />`
      : stateChips(incident);
  const row = (incident) => html`
    <li key=${incident.id}>
      <a class="incident" href="#/incidents/${incident.id}">
        <${Thumbnail} src=${incident.picture} />
        <span class="words"><b>${capital(incident.summary)}</b><small>${incidentFacts(incident)}</small></span>
      </a>
      <span class="tail">${tail(incident)}</span>
    </li>
  `;
  return html`<ul class="rows incidents">${incidents.map(row)}</ul>`;
}

/** The newest of those that nobody has handled. */
export function OpenIncidents() {
  const { incidents, count } = state.open;
  if (!incidents.length) return null;
  const title = count === 1 ? "1 open incident" : `${count} open incidents`;
  return html`
    <${Panel} kind="alarm" title=${title} tools=${html`<a href="#/incidents?show=open">See all</a>`}>
      <${IncidentList} incidents=${incidents} />
    <//>
  `;
}

/** Give it a new `key` with each new filter. */
function Matching({ filter }) {
  const [limit, setLimit] = useState(PAGE);
  const read = async () => (await get("/v1/incidents", { ...filter, limit })).incidents;
  const [incidents, changed] = usePolled(read, INCIDENTS_MS, [limit], { keepsLast: true });
  if (!incidents?.length) return html`<p class="empty">${incidents && "No incidents."}</p>`;
  const older = html`<${Button} kind="more" onClick=${() => setLimit(Math.min(2 * limit, MOST))}>Older<//>`;
  return html`
    <section class="panel">
      <${IncidentList} ...${{ incidents, changed }} />${incidents.length === limit && limit < MOST && older}
    </section>
  `;
}

export function IncidentsPage({ query: { stream, show, day: asked } }) {
  const day = isDay(asked) ? asked : undefined;
  const choice = Object.hasOwn(STATES, show) ? { state: show } : show === "kept" && { keep: true };
  const filter = { stream, ...choice, ...(day && dayRange(day)) };
  return html`
    <div class="narrow roomy">
      <${Heading} title="Incidents" />
      <div class="filters">
        <${Choice} label="Show" options=${SHOWN} value=${show} onChoose=${(show) => setQuery({ show })} />
        <${Choice} label="Camera" options=${useCameras("incidents", stream, day)} value=${stream}
          onChoose=${(stream) => setQuery({ stream })} />
        <${DayPicker} day=${day} onPick=${(day) => setQuery({ day })} />
        ${day && html`<${Button} kind="quiet" onClick=${() => setQuery({ day: null })}>All days<//>`}
      </div>
      <${Matching} key=${JSON.stringify(filter)} filter=${filter} />
    </div>
  `;
}
