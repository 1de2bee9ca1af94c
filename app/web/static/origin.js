// The part of a camera's form that says where its video comes from: an address, a maker's pattern, or ONVIF.

import { identityOf, joinLogin, makersAddress, MAKES, splitLogin } from "./addresses.js";
import { isSame } from "./api.js";
import { Field, Tick } from "./forms.js";
import { Finder, readStreams, StreamChoice } from "./onvif.js";
import { state, titleOf } from "./state.js";
import { html, useLayoutEffect, useRef, useState } from "./view.js";

const ONVIF = "ONVIF";
const MAKE_OPTIONS = [
  ["", "Any: type its address"],
  [ONVIF, "Any with ONVIF: ask it"],
  ...Object.keys(MAKES).map((make) => [make, make]),
];

function readAddress(data) {
  const [make, host] = [data.get("make"), data.get("host")];
  if (!MAKES[make]) return data.get("source")?.trim() ?? "";
  return host ? makersAddress(make, host, data.get("channel"), data.has("small")) : "";
}

function MakersFields({ address }) {
  return html`
    <div class="pair wide-first">
      <${Field} label="Host" name="host" required placeholder="192.168.1.20" />
      <${Field} label="Channel" name="channel" type="number" required min="1" step="1" value="1" />
    </div>
    <${Tick} name="small" label="Use its smaller stream" hint="It takes less CPU, and misses distant workers" />
    ${address && html`<small class="built">${address}</small>`}
  `;
}

/** The fields, and an async function that reads the source from their form's data. A new camera has no `stream`. */
export function useOriginFields(stream, onChange) {
  const old = splitLogin(stream?.source ?? "");
  const [[make, setMake], [address, setAddress]] = [useState(""), useState(old.address)];
  const [[found, setFound], [streams, setStreams], element] = [useState(null), useState(null), useRef(null)];
  const form = () => element.current.form;
  const twin = state.streams.find(
    ({ name, source }) => name !== stream?.name && identityOf(source) === identityOf(address),
  );

  function onInput({ target }) {
    const data = new FormData(form());
    onChange();
    if (["make", "address"].includes(target.name)) setStreams(null);
    setMake(data.get("make"));
    setAddress(readAddress(data));
  }

  function choose(elements, camera) {
    elements.make.value = ONVIF;
    elements.name.value ||= camera.name?.slice(0, 64) ?? "";
    elements.user.focus();
    setMake(ONVIF);
    setFound(camera);
    setStreams(null);
    onChange();
  }

  async function list(data) {
    const offered = await readStreams(data);
    if (form().elements.address?.value === data.get("address")) setStreams(offered);
    return offered;
  }

  /** The stored password reads as ***, and the service takes that as "unchanged". */
  async function readSource(data) {
    const address = make === ONVIF && !streams ? (await list(data))[0].source : readAddress(data);
    const user = data.get("user").trim();
    const parts = { address, user, password: data.get("password") || (user && old.password) };
    return stream && isSame(parts, old) ? stream.source : joinLogin(parts);
  }

  useLayoutEffect(() => setAddress(readAddress(new FormData(form()))), [make, streams]);
  const hint = "An rtsp:// or http:// camera, /dev/video0, or a video in the media folder.";
  const typed = html`
    <${Field} key="typed" label="Address" name="source" value=${old.address} required
      placeholder="rtsp://192.168.1.20/stream" hint=${hint} />
  `;
  const asked = html`
    <${Field} key=${found ?? "asked"} label="Host" name="address" required placeholder="192.168.1.20"
      value=${found?.address.replace(/^http:\/\/([^/]+)\/onvif\/device_service$/, "$1")} />
  `;
  const fields = html`<fieldset ref=${element} onInput=${onInput}>
    <${Finder} choose=${choose} />
    <${Field} label="Make" name="make" options=${MAKE_OPTIONS} />
    ${make === ONVIF ? asked : make ? html`<${MakersFields} address=${address} />` : typed}
    <div class="pair">
      <${Field} label="User" name="user" value=${old.user} />
      <${Field} label="Password" name="password" type="password" autocomplete="new-password"
        placeholder=${old.password && "unchanged"} />
    </div>
    ${make === ONVIF && html`<${StreamChoice} ...${{ streams, list }} />`}
    ${twin && html`<p class="caution" role="alert">This address is already added, as ${titleOf(twin.name)}.</p>`}
  </fieldset>`;
  return [fields, readSource];
}
