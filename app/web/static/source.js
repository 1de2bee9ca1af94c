// Adding, changing and removing a camera.

import { get, request, saveFields, streamPath } from "./api.js";
import { button, dialog, h, toast } from "./dom.js";
import { asName, confirmThen, field, form, input, numberInput, tick } from "./forms.js";
import { refresh } from "./state.js";

export async function openCamera(name) {
  await refresh();
  location.hash = `#/camera/${name}`;
}

function remove(stream) {
  const consequence = "Its zones, lines and counts are deleted. Its events are kept.";
  confirmThen(`Remove ${stream.name}?`, consequence, "Remove", async () => {
    await request("DELETE", streamPath(stream.name));
    await refresh();
    location.hash = "#/live";
  });
}

/** With no `stream`, it adds one. */
export function editSource(stream) {
  get("/v1/models").then(
    ({ models }) => showForm(stream, models),
    (error) => toast(error.message, "bad"),
  );
}

function modelTicks(chosen, available) {
  const names = [...new Set([...chosen, ...available])];
  const ticks = names.map((name) => tick(name, "models", chosen.includes(name), { value: name }));
  const hint = h("small", null, "Zones, lines and counts need a model that finds people.");
  return h("div.field", null, h("span", null, "Models"), h("div.choices", null, ticks), hint);
}

function rotationChoice(chosen) {
  const option = (degrees) => h("option", { value: String(degrees), selected: degrees === chosen }, `${degrees}°`);
  return h("select", { name: "rotation" }, [0, 90, 180, 270].map(option));
}

function showForm(stream, models) {
  const example = "rtsp://user:password@192.168.1.20/stream";
  const fields = [
    !stream && field("Name", input("name", null, { required: true, maxlength: 64, placeholder: "north-gate" })),
    field(
      "Address",
      input("source", stream?.source, { required: true, placeholder: example }),
      "An rtsp:// or http:// camera, /dev/video0, or a video in the media folder.",
    ),
    h(
      "div.pair",
      null,
      field("Frames searched a second", numberInput("fps", stream?.fps ?? 10, { required: true, min: 0.1, max: 120 })),
      tick("Loop a video", "loop", stream?.loop ?? true),
    ),
    h(
      "div.pair",
      null,
      field("Turn clockwise", rotationChoice(stream?.rotation ?? 0)),
      field("True shape, if it looks squeezed", input("aspect", stream?.aspect, { placeholder: "16:9" })),
    ),
    modelTicks(stream?.models ?? ["person"], models),
  ];

  async function submit(data) {
    const [fps, models] = [Number(data.get("fps")), data.getAll("models")];
    if (!models.length) throw new Error("Choose at least one model.");
    const view = { rotation: Number(data.get("rotation")), aspect: data.get("aspect").trim() || null };
    const spec = { source: data.get("source"), fps, loop: data.has("loop"), models, ...view };
    const saved = stream
      ? await saveFields(streamPath(stream.name), "this camera", stream, spec)
      : await request("POST", "/v1/streams", { name: asName(data.get("name")), ...spec });
    await openCamera(saved.name);
    box.close();
  }

  const others = stream && button(".danger", () => (box.close(), remove(stream)), "Remove camera");
  const box = dialog(stream?.name ?? "Add a camera", form({ fields, action: stream ? "Save" : "Add", submit, others }));
}
