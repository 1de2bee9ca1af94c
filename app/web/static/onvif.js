// Finding ONVIF cameras on the box's networks, and choosing one of a camera's streams.

import { request } from "./api.js";
import { Field, Step } from "./forms.js";
import { Button, dotted, Row } from "./parts.js";
import { Refusal } from "./refusals.js";
import { state } from "./state.js";
import { html, useState } from "./view.js";

const NONE_FOUND =
  "No camera answered. One must have ONVIF switched on, and be on the box's own network, which it is not from " +
  "inside Docker. You can still type its host.";

const isAdded = ({ host }) => state.streams.some(({ source }) => source.match(/[/@]([^/@:]+)(:\d+)?\//)?.[1] === host);

/** `choose` gets the form's elements and a camera. */
export function Finder({ choose }) {
  const [cameras, setCameras] = useState(null);
  const find = async () => setCameras((await request("POST", "/v1/onvif/discovery")).cameras);
  function row(camera) {
    const onClick = ({ target }) => (choose(target.form.elements, camera), setCameras(null));
    const facts = dotted(camera.name && camera.host, camera.hardware, isAdded(camera) && "already added");
    return html`<${Row} key=${camera.address} title=${camera.name ?? camera.host} facts=${facts}>
      <${Button} aria-label="Choose ${camera.host}" onClick=${onClick}>Choose<//>
    <//>`;
  }
  return html`
    <${Step} perform=${find} busyText="Looking…">Find cameras on the network<//>
    ${cameras?.length === 0 && html`<p class="caution" role="status">${NONE_FOUND}</p>`}
    ${cameras?.length > 0 && html`<ul class="rows">${cameras.map(row)}</ul>`}
  `;
}

/** The streams of the camera whose host and login are in the form. */
export async function readStreams(data) {
  const login = { address: data.get("address"), user: data.get("user").trim(), password: data.get("password") };
  if (!login.address.trim()) throw new Refusal("Give the camera's host, or find it.", { field: "address" });
  return (await request("POST", "/v1/onvif/streams", login)).streams;
}

export function StreamChoice({ streams, list }) {
  if (!streams) return html`<${Step} perform=${list} busyText="Asking…">List its streams<//>`;
  const text = ({ name, width, height, codec }) => dotted(name, width && `${width}×${height}`, codec);
  return html`
    <${Field} label="Stream" name="source" options=${streams.map((each) => [each.source, text(each)])}
      hint="A smaller one takes less CPU, and misses distant workers." />
  `;
}
