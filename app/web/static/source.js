// Adding, changing and removing a camera.

import { identityOf, joinLogin, makersAddress, MAKES, splitLogin } from "./addresses.js";
import { get, isSame, request, saveFields, streamPath } from "./api.js";
import { asName, confirmThen, Field, Form, Group, Tick } from "./forms.js";
import { isFromPapers, MODELS } from "./models.js";
import { Button, complain, openDialog } from "./parts.js";
import { Refusal } from "./refusals.js";
import { refresh, state } from "./state.js";
import { html, useState } from "./view.js";

const NEW = { source: "", fps: 10, loop: true, rotation: 0, aspect: null, models: ["person"] };
const MAKE_OPTIONS = [["", "Any: type its address"], ...Object.keys(MAKES).map((make) => [make, make])];
const ROTATIONS = [0, 90, 180, 270].map((degrees) => [degrees, `${degrees}°`]);

export async function openCamera(name) {
  await refresh();
  location.hash = `#/camera/${name}`;
}

/** With no `stream`, it adds one. */
export function editSource(stream) {
  const open = ({ models }) =>
    openDialog(stream?.name ?? "Add a camera", (close) => html`<${SourceForm} ...${{ stream, models, close }} />`);
  get("/v1/models").then(open, complain);
}

function remove(stream) {
  const consequence = "Its zones, lines and counts are deleted. Its events are kept.";
  confirmThen(`Remove ${stream.name}?`, consequence, "Remove", async () => {
    await request("DELETE", streamPath(stream.name));
    location.hash = "#/live";
    await refresh();
  });
}

function readAddress(data) {
  if (!data.get("make")) return data.get("source")?.trim() ?? "";
  return data.get("host")
    ? makersAddress(data.get("make"), data.get("host"), data.get("channel"), data.has("small"))
    : "";
}

/** The stored password reads as ***, and the service takes that as "unchanged". */
function readSource(data, stored) {
  const [old, user] = [splitLogin(stored), data.get("user").trim()];
  const parts = { address: readAddress(data), user, password: data.get("password") || (user && old.password) };
  return isSame(parts, old) ? stored : joinLogin(parts);
}

function ModelTicks({ chosen, available }) {
  const names = [
    ...new Set([...Object.keys(MODELS).filter((name) => available.includes(name)), ...available, ...chosen]),
  ];
  function tick(name) {
    const [, label = name, hint = "Added to this box"] = MODELS[name] ?? [];
    return html`<${Tick} name="models" value=${name} label=${label} hint=${hint} on=${chosen.includes(name)} />`;
  }
  return html`<${Group} label="Look for" names=${["models", "labels"]}>
    ${names.filter((name) => !isFromPapers(name)).map(tick)}
    <details open=${chosen.some(isFromPapers)}>
      <summary>The papers' classifiers, for comparisons</summary>
      ${names.filter(isFromPapers).map(tick)}
    </details>
  <//>`;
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

function SourceForm({ stream, models, close }) {
  const old = stream ?? NEW;
  const login = splitLogin(old.source);
  const [{ make, address }, setTyped] = useState({ make: "", address: login.address });
  const twin = state.streams.find(
    (each) => each.name !== stream?.name && identityOf(each.source) === identityOf(address),
  );

  function onInput({ currentTarget }) {
    const data = new FormData(currentTarget);
    setTyped({ make: data.get("make"), address: readAddress(data) });
  }

  async function submit(data) {
    const [fps, models] = [Number(data.get("fps")), data.getAll("models")];
    if (!models.length) throw new Refusal("Choose at least one thing to look for.", { field: "models" });
    const view = { rotation: Number(data.get("rotation")), aspect: data.get("aspect").trim() || null };
    const spec = { source: readSource(data, old.source), fps, loop: data.has("loop"), models, ...view };
    const saved = stream
      ? await saveFields(streamPath(stream.name), stream.name, stream, spec)
      : await request("POST", "/v1/streams", { name: asName(data.get("name")), ...spec });
    await openCamera(saved.name);
    close();
  }

  const hint = "An rtsp:// or http:// camera, /dev/video0, or a video in the media folder.";
  const others = stream && html`<${Button} kind="danger" onClick=${() => remove(stream)}>Remove camera<//>`;
  return html`<${Form} action=${stream ? "Save" : "Add"} submit=${submit} others=${others} onInput=${onInput}>
    ${!stream && html`<${Field} label="Name" name="name" required maxlength="64" placeholder="north-gate" />`}
    <${Field} label="Make" name="make" value="" options=${MAKE_OPTIONS} />
    ${
      make
        ? html`<${MakersFields} address=${address} />`
        : html`
          <${Field} label="Address" name="source" value=${login.address} required
            placeholder="rtsp://192.168.1.20/stream" hint=${hint} />
        `
    }
    ${twin && html`<p class="caution" role="alert">This address is already added, as ${twin.name}.</p>`}
    <div class="pair">
      <${Field} label="User" name="user" value=${login.user} />
      <${Field} label="Password" name="password" type="password" autocomplete="new-password"
        placeholder=${login.password && "unchanged"} />
    </div>
    <${ModelTicks} chosen=${old.models} available=${models} />
    <details open=${Boolean(stream)}>
      <summary>Picture and speed</summary>
      <div class="pair">
        <${Field} label="Turn clockwise" name="rotation" value=${old.rotation} options=${ROTATIONS} />
        <${Field} label="True shape" name="aspect" value=${old.aspect} placeholder="as sent"
          hint="Such as 16:9, if it looks squeezed." />
        <${Field} label="Frames a second" name="fps" type="number" value=${old.fps} required
          hint="How many are searched." />
        <${Tick} label="Loop a video" name="loop" on=${old.loop} />
      </div>
    </details>
  <//>`;
}
