// Disarming for a while, and the countdown that every page then shows.

import { address, request } from "./api.js";
import { clock, exactDuration } from "./format.js";
import { Field, Form } from "./forms.js";
import { Button, complain, icon, openDialog } from "./parts.js";
import { readRoute } from "./route.js";
import { mayRespond, refresh, siteCameras, state, titleOf } from "./state.js";
import { html, usePolled } from "./view.js";

const PATH = "/v1/disarm";
const USUAL_MINUTES = 30;
const LENGTHS = [5, 15, 30, 60, 120, 240, 480, 720, 1440].map((minutes) => [minutes, exactDuration(60 * minutes)]);

export const shapesOf = (stream) => [...stream.zones.filter((zone) => !zone.ignore), ...stream.lines];

/** Zones and lines are given by name or by id. */
export function scopeText({ streams = [], zones = [] }) {
  const shapes = state.streams.flatMap(shapesOf);
  const names = zones.map((key) => shapes.find(({ id }) => id === key)?.name ?? key);
  return [names.join(", "), streams.map(titleOf).join(", ")].filter(Boolean).join(" on ") || "the whole site";
}

export function isDisarmed(stream, shape) {
  const holds = (keys, ...own) => !keys.length || own.some((key) => keys.includes(key));
  return state.disarmed.some(({ streams, zones }) => holds(streams, stream.name) && holds(zones, shape.id, shape.name));
}

/** On a camera's page, that camera is offered first. */
function chooseDisarming() {
  const { page, argument } = readRoute();
  const scopes = siteCameras().flatMap(({ name, ...stream }) => [
    { streams: [name] },
    ...shapesOf(stream)
      .filter(({ alert }) => alert)
      .map(({ id }) => ({ streams: [name], zones: [id] })),
  ]);
  const options = [["{}", "The whole site"], ...scopes.map((scope) => [JSON.stringify(scope), scopeText(scope)])];
  const offered = JSON.stringify(page === "camera" ? { streams: [argument] } : {});
  const advice =
    "Nobody is alerted until it arms itself again. Events are still recorded, and a camera that fails still alerts.";
  openDialog("Disarm for a while", (close) => {
    async function submit(data) {
      await request("POST", PATH, { ...JSON.parse(data.get("scope")), minutes: Number(data.get("minutes")) });
      close();
      await refresh();
    }
    return html`
      <${Form} action="Disarm" submit=${submit}>
        <${Field} label="What" name="scope" options=${options} value=${offered} />
        <${Field} label="For" name="minutes" options=${LENGTHS} value=${USUAL_MINUTES} hint=${advice} />
      <//>
    `;
  });
}

export const DisarmButton = () => html`<${Button} onClick=${chooseDisarming}>${icon("shield")}Disarm<//>`;

/** By the service's clock, since a phone's may differ. */
function Countdown({ until }) {
  const [now] = usePolled(async () => Date.now() + state.clockAheadMs, 500);
  const seconds = Math.max(Math.round((Date.parse(until) - now) / 1000), 0);
  const parts = [Math.floor(seconds / 60) % 60, seconds % 60].map((part) => String(part).padStart(2, "0"));
  return html`
    <time role="timer">${now && [...(seconds >= 3600 ? [Math.floor(seconds / 3600)] : []), ...parts].join(":")}</time>
  `;
}

export function Disarmed() {
  const rearm = (id) => request("DELETE", address(PATH, { id })).then(refresh).catch(complain);
  return state.disarmed.map(
    ({ id, by, until, ...scope }) => html`
      <div key=${id} class="disarmed">
        <span class="words">
          <b>Disarmed: ${scopeText(scope)}</b><small>Until ${clock(until)}, by ${by}</small>
        </span>
        <${Countdown} until=${until} />
        ${mayRespond() && html`<${Button} kind="primary" onClick=${() => rearm(id)}>Arm now<//>`}
      </div>
    `,
  );
}
