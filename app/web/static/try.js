// Dropping in a photo or a video.

import { address, request } from "./api.js";
import { h, heading, icon, show } from "./dom.js";
import { peopleText } from "./format.js";
import { asName } from "./forms.js";
import { paintDetections, paintPicture } from "./paint.js";
import { openCamera } from "./source.js";
import { isAdmin, streamNamed } from "./state.js";

const VIDEO_NAME = /\.(mp4|m4v|mov|mkv|webm|avi|flv|ts|mts|mpe?g|wmv|3gp|dav|h26[45])$/i;

/** The photo, or a blank of its shape if this browser cannot show its format. */
function pictureOf(file, { width, height }) {
  return createImageBitmap(file).catch(() => h("canvas", { width: 320, height: Math.ceil((320 * height) / width) }));
}

async function tryPhoto(file, outcome) {
  const result = await request("POST", "/v1/detect", file);
  const [picture, canvas] = [await pictureOf(file, result), h("canvas", { role: "img", "aria-label": file.name })];
  const blank = picture instanceof ImageBitmap ? "" : " · this browser cannot show the photo itself";
  const facts = `${file.name} · ${result.windows.toLocaleString()} windows · ${result.cpu_ms.toFixed(1)} ms of CPU${blank}`;
  const count = h("span.count", null, peopleText(result.detections.length));
  const figure = h(
    "section.camera",
    null,
    h("div.viewer", null, canvas, count),
    h("footer", null, h("small", null, facts)),
  );
  figure.style.maxWidth = `max(${(65 * result.width) / result.height}vh, 280px)`;
  show(outcome, figure);
  paintDetections(paintPicture(canvas, picture), result);
}

function freeName(fileName) {
  const stem =
    asName(fileName.replace(/\.[^.]*$/, ""))
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[-_.]+/, "")
      .slice(0, 56) || "video";
  let name = stem;
  for (let number = 2; streamNamed(name); number++) name = `${stem}-${number}`;
  return name;
}

async function tryVideo(file) {
  if (!isAdmin()) throw new Error("Only an admin can add a video. You can try a photo.");
  const stream = await request("POST", address("/v1/videos", { name: freeName(file.name) }), file);
  await openCamera(stream.name);
}

export function tryPage(signal) {
  const outcome = h("div.outcome");

  async function take(file) {
    if (!file) return;
    show(outcome, h("p.muted", null, `Sending ${file.name} (${(file.size / 1e6).toFixed(1)} MB)…`));
    try {
      await (file.type.startsWith("video/") || VIDEO_NAME.test(file.name) ? tryVideo(file) : tryPhoto(file, outcome));
    } catch (error) {
      show(outcome, h("p.problem", { role: "alert" }, error.message));
    }
  }

  const onchange = ({ target }) => take(target.files[0]).then(() => (target.value = ""));
  const hint =
    "A photo is searched and not kept. A video plays in a loop as a camera, alerts and all, until you remove it.";
  const target = h(
    "label.drop",
    null,
    h("input", { type: "file", onchange }),
    icon("try"),
    h("b", null, "Drop a photo or a video here, or choose one"),
    h("small", null, hint),
  );
  addEventListener("dragover", (event) => event.preventDefault(), { signal });
  addEventListener("drop", (event) => (event.preventDefault(), take(event.dataTransfer.files[0])), { signal });
  return [heading("Try it"), h("div.stack", null, target, outcome)];
}
