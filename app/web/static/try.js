// Dropping in a photo or a video.

import { address, request } from "./api.js";
import { peopleText } from "./format.js";
import { paintDetections, paintPicture } from "./paint.js";
import { complain, dotted, Heading, icon, toast } from "./parts.js";
import { freeName, openCamera } from "./source.js";
import { isAdmin } from "./state.js";
import { html, useLayoutEffect, useRef, useState, useTask, useWidth } from "./view.js";

const VIDEO_NAME = /\.(mp4|m4v|mov|mkv|webm|avi|flv|ts|mts|mpe?g|wmv|3gp|dav|h26[45])$/i;

const isVideo = (file) => file.type.startsWith("video/") || VIDEO_NAME.test(file.name);

function Photo({ file, result, picture }) {
  const canvas = useRef(null);
  const width = useWidth(canvas);
  useLayoutEffect(() => {
    const blank = new OffscreenCanvas(320, Math.ceil((320 * result.height) / result.width));
    blank.getContext("2d");
    if (width) paintDetections(paintPicture(canvas.current, picture ?? blank), result);
  }, [result, width]);
  const cost = [`${result.windows.toLocaleString()} windows`, `${result.cpu_ms.toFixed(1)} ms of CPU`];
  return html`<section class="camera large">
    <div class="viewer" style=${{ "--shape": result.width / result.height }}>
      <canvas ref=${canvas} role="img" aria-label=${file.name} />
      <span class="count">${peopleText(result.detections.length)}</span>
    </div>
    <footer><small>${dotted(file.name, cost, !picture && "this browser cannot show the photo itself")}</small></footer>
  </section>`;
}

export function TryPage() {
  const [outcome, setOutcome] = useState(null);
  // An upload that ends when it is no longer the latest, or the page has been left, must not take the screen.
  const latest = useRef(null);

  async function tryPhoto(file) {
    const result = await request("POST", "/v1/detect", file);
    const picture = await createImageBitmap(file).catch(() => null);
    if (latest.current === file) setOutcome(html`<${Photo} ...${{ file, result, picture }} />`);
  }

  async function tryVideo(file) {
    if (!isAdmin()) throw new Error("Only an admin can add a video. You can try a photo.");
    const name = freeName(file.name.replace(/\.[^.]*$/, ""));
    await request("POST", address("/v1/videos", { name }), file);
    if (latest.current === file) await openCamera(name);
    else toast(`${file.name} now plays as the trial ${name}.`);
  }

  function take(file) {
    if (!file) return;
    latest.current = file;
    setOutcome(html`<p class="muted">${`Sending ${file.name} (${(file.size / 1e6).toFixed(1)} MB)…`}</p>`);
    (isVideo(file) ? tryVideo : tryPhoto)(file).catch((error) => {
      const message = `${file.name}: ${error.message}`;
      if (latest.current === file) setOutcome(html`<p class="problem" role="alert">${message}</p>`);
      else complain({ message });
    });
  }

  function onChange({ target }) {
    take(target.files[0]);
    target.value = "";
  }

  useLayoutEffect(() => () => (latest.current = null), []);
  useTask((signal) => {
    addEventListener("dragover", (event) => event.preventDefault(), { signal });
    addEventListener("drop", (event) => (event.preventDefault(), take(event.dataTransfer.files[0])), { signal });
  }, []);
  return html`
    <${Heading} title="Try it" />
    <div class="stack">
      <label class="drop">
        <input type="file" onChange=${onChange} />
        ${icon("try")}
        <b>Drop a photo or a video here, or choose one</b>
        <small>A photo is not kept. A video loops until you remove it, and alerts nobody.</small>
      </label>
      <div class="outcome">${outcome}</div>
    </div>
  `;
}
