// Adding, changing and removing a camera.

import { get, request, saveFields, streamPath } from "./api.js";
import { asName, confirmThen, Field, Form, Group, Tick } from "./forms.js";
import { readView, useViewFields } from "./glimpse.js";
import { isFromPapers, MODELS } from "./models.js";
import { useOriginFields } from "./origin.js";
import { Button, complain, openDialog } from "./parts.js";
import { Refusal } from "./refusals.js";
import { refresh, state, streamNamed, titleOf } from "./state.js";
import { html } from "./view.js";

const NEW = { fps: 10, loop: true, models: ["person"] };

export async function openCamera(name) {
  await refresh();
  location.hash = `#/camera/${name}`;
}

/** The name for addresses and topics of a camera that people call `title`, which may be in any script. */
export function freeName(title) {
  const plain = asName(title).replace(/[^\w.-]+/g, "-");
  const stem = plain.slice(0, 56).replace(/^[-_.]+|-+$/g, "") || "camera";
  let name = stem;
  for (let number = 2; streamNamed(name); number++) name = `${stem}-${number}`;
  return name;
}

/** With no `stream`, it adds one. */
export function editSource(stream) {
  const title = stream ? titleOf(stream.name) : "Add a camera";
  const open = ({ models }) => openDialog(title, (close) => html`<${SourceForm} ...${{ stream, models, close }} />`);
  get("/v1/models").then(open, complain);
}

function remove(stream) {
  const consequence = "Its zones, lines and counts are deleted. Its events are kept.";
  confirmThen(`Remove ${titleOf(stream.name)}?`, consequence, "Remove", async () => {
    await request("DELETE", streamPath(stream.name));
    location.hash = "#/live";
    await refresh();
  });
}

function readNames(data, stream) {
  const title = data.get("name").trim().replace(/\s+/g, " ");
  if (!title) throw new Refusal("This cannot be empty.", { field: "name" });
  if (state.streams.some(({ name }) => name !== stream?.name && titleOf(name) === title))
    throw new Refusal(`There is already a camera named ${title}.`, { field: "name" });
  const name = stream?.name ?? freeName(title);
  return { name, display_name: title === name ? null : title };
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

function SourceForm({ stream, models, close }) {
  const old = stream ?? NEW;
  const [originFields, readSource] = useOriginFields(stream, () => forgetPicture());
  const [viewFields, forgetPicture] = useViewFields(stream, readSource);

  async function submit(data) {
    const [names, fps, models] = [readNames(data, stream), Number(data.get("fps")), data.getAll("models")];
    if (!models.length) throw new Refusal("Choose at least one thing to look for.", { field: "models" });
    const spec = { ...names, source: await readSource(data), fps, loop: data.has("loop"), models, ...readView(data) };
    const saved = stream
      ? await saveFields(streamPath(stream.name), titleOf(stream.name), stream, spec)
      : await request("POST", "/v1/streams", spec);
    await openCamera(saved.name);
    close();
  }

  const others = stream && html`<${Button} kind="danger" onClick=${() => remove(stream)}>Remove camera<//>`;
  return html`<${Form} action=${stream ? "Save" : "Add"} submit=${submit} others=${others}>
    <${Field} label="Name" name="name" value=${stream && titleOf(stream.name)} required maxlength="64"
      placeholder="North gate" hint=${stream && `Programs know it as ${stream.name}, which does not change.`} />
    ${originFields}${viewFields}
    <${ModelTicks} chosen=${old.models} available=${models} />
    <details open=${Boolean(stream)}>
      <summary>Speed and looping</summary>
      <div class="pair">
        <${Field} label="Frames a second" name="fps" type="number" value=${old.fps} required
          hint="How many are searched." />
        <${Tick} label="Loop a video" name="loop" on=${old.loop} />
      </div>
    </details>
  <//>`;
}
