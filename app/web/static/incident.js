// One incident: its clip, its events, and what can be done about it.

import { get } from "./api.js";
import { EventList } from "./feed.js";
import { capital } from "./format.js";
import { incidentFacts, Change, stateChips, Verdicts } from "./incidents.js";
import { Button, Heading, icon, Panel } from "./parts.js";
import { INCIDENTS_MS, mayRespond, streamNamed } from "./state.js";
import { html, usePolled, useState } from "./view.js";

const EVENTS_SHOWN = 12;

/** Nothing is loaded until someone presses play, since the link may be weak. */
function Clip({ incident: { clip, picture, ended } }) {
  const [[loads, setLoads], [failed, setFailed], [isPartial, setPartial]] = [
    useState(0),
    useState(false),
    useState(false),
  ];
  const reload = () => (setLoads(loads + 1), setFailed(false), setPartial(false));
  const note = failed
    ? "The clip could not be played."
    : isPartial && "The clip was still being recorded when it was loaded.";
  const again = html`<${Button} onClick=${reload}>Load it again<//>`;
  return html`
    <video key=${loads} class="evidence" src=${clip} poster=${picture} preload="none"
      autoplay=${loads > 0} controls muted playsinline
      onPlay=${() => setPartial(isPartial || !ended)} onError=${() => setFailed(true)} />
    ${note && html`<footer class="caption"><small>${note}</small>${again}</footer>`}
  `;
}

function Still({ incident: { clip, picture, summary, clip_error: error } }) {
  const note = clip ? "Only guards and admins may watch its clip." : error ? `No clip: ${error}.` : "It has no clip.";
  return html`${picture && html`<img class="evidence" src=${picture} alt=${summary} />`}
  <footer><small>${note}</small></footer>`;
}

function Responses({ incident, changed }) {
  const shared = { incident, changed };
  const reopen = html`<${Change} fields=${{ state: "open" }} ...${shared}>Reopen<//>`;
  const advice =
    "After a false alarm, the same motionless thing does not alert again. A kept incident is never deleted.";
  return html`
    <div class="actions">${incident.state === "open" ? html`<${Verdicts} ...${shared} />` : reopen}</div>
    <div class="actions">
      <${Change} fields=${{ keep: !incident.keep }} ...${shared}>${incident.keep ? "Stop keeping" : "Keep"}<//>
      <a class="button" href="/v1/incidents/${incident.id}/evidence.zip" download>
        ${icon("download")}Download evidence
      </a>
    </div>
    <small>${advice}</small>
  `;
}

export function IncidentPage({ argument: id }) {
  const missing = (error) => ([404, 422].includes(error.status) ? false : Promise.reject(error));
  const [incident, changed] = usePolled(
    () => get(`/v1/incidents/${encodeURIComponent(id)}`).catch(missing),
    INCIDENTS_MS,
  );
  const readEvents = async () => incident && get("/v1/events", { incident: id, order: "desc", limit: EVENTS_SHOWN });
  const [page] = usePolled(readEvents, INCIDENTS_MS, [Boolean(incident)]);
  if (incident === null) return null;
  if (!incident)
    return html`<div class="empty large"><h2>That incident is not kept</h2><a href="#/incidents">See all</a></div>`;
  const live = streamNamed(incident.stream) && html`<a href="#/camera/${incident.stream}">See the camera now</a>`;
  return html`
    <${Heading} title=${capital(incident.summary)}><span class="status">${stateChips(incident)}</span><//>
    <div class="split">
      <section class="camera"><${incident.clip && mayRespond() ? Clip : Still} incident=${incident} /></section>
      <div class="stack">
        <${Panel} title="Incident ${incident.id}" tools=${live}>
          <p>${incidentFacts(incident)}</p>
          ${mayRespond() && html`<${Responses} ...${{ incident, changed }} />`}
        <//>
        <${Panel} title="Its latest events">${page && html`<${EventList} events=${page.events} />`}<//>
      </div>
    </div>
  `;
}
