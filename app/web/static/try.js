// Dropping in a photo or a video.

import { address, request } from "./api.js";
import { capital, peopleText } from "./format.js";
import { Tick } from "./forms.js";
import { decodePicture, paintDetections, paintPicture } from "./paint.js";
import { complain, dotted, Heading, icon, toast } from "./parts.js";
import { freeName, openCamera } from "./source.js";
import { isAdmin } from "./state.js";
import { html, useLayoutEffect, useRef, useState, useTask, useWidth } from "./view.js";

const VIDEO_NAME = /\.(mp4|m4v|mov|mkv|webm|avi|flv|ts|mts|mpe?g|wmv|3gp|dav|h26[45])$/i;
const GEAR = ["helmet", "vest"];
// prettier-ignore
const GEAR_EVERYWHERE = { polygon: [[-1, -1], [2, -1], [2, 2], [-1, 2]], require: GEAR };
const MAX_WIDTH = 1920;

const isVideo = (file) => file.type.startsWith("video/") || VIDEO_NAME.test(file.name);

/** Such as "Helmets: 2 worn, 1 missing, 3 unclear". */
function gearText(people, item) {
  const [worn, missing] = ["worn", "not_worn"].map((verdict) => people.filter((each) => each[item] === verdict).length);
  const counts = Object.entries({ worn, missing, unclear: people.length - worn - missing }).filter(
    ([, count]) => count,
  );
  return `${capital(item)}s: ${counts.map(([word, count]) => `${count} ${word}`).join(", ")}`;
}

function Photo({ file, result, picture, gear }) {
  const canvas = useRef(null);
  const width = useWidth(canvas);
  useLayoutEffect(() => {
    if (width) paintDetections(paintPicture(canvas.current, picture), result, gear ? [GEAR_EVERYWHERE] : []);
  }, [result, width]);
  const cost = [`${result.windows.toLocaleString()} windows`, `${result.cpu_ms.toFixed(1)} ms of CPU`];
  const verdicts = gear && result.detections.length > 0 && GEAR.map((item) => gearText(result.detections, item));
  return html`<section class="camera large">
    <div class="viewer" style=${{ "--shape": result.width / result.height }}>
      <canvas ref=${canvas} role="img" aria-label=${file.name} />
      <span class="count">${peopleText(result.detections.length)}</span>
    </div>
    <footer>${verdicts && html`<p>${dotted(verdicts)}</p>`}<small>${dotted(file.name, cost)}</small></footer>
  </section>`;
}

export function TryPage() {
  const [[outcome, setOutcome], checksGear] = [useState(null), useRef(false)];
  // An upload that ends when it is no longer the latest, or the page has been left, must not take the screen.
  const latest = useRef(null);

  async function tryPhoto(attempt) {
    const [{ file }, gear] = [attempt, checksGear.current];
    const width = Math.min(Math.round(innerWidth * devicePixelRatio), MAX_WIDTH);
    const result = await request("POST", address("/v1/detect", { gear, picture_width: width }), file);
    const picture = await decodePicture(result.jpeg);
    if (latest.current === attempt) setOutcome(html`<${Photo} ...${{ file, result, picture, gear }} />`);
  }

  async function tryVideo(attempt) {
    const { file } = attempt;
    if (!isAdmin()) throw new Error("Only an admin can add a video. You can try a photo.");
    const name = freeName(file.name.replace(/\.[^.]*$/, ""));
    await request("POST", address("/v1/videos", { name }), file);
    if (latest.current === attempt) await openCamera(name);
    else toast(`${file.name} now plays as the trial ${name}.`);
  }

  function take(file) {
    if (!file) return;
    const attempt = (latest.current = { file });
    setOutcome(html`<p class="muted">${`Sending ${file.name} (${(file.size / 1e6).toFixed(1)} MB)…`}</p>`);
    (isVideo(file) ? tryVideo : tryPhoto)(attempt).catch((error) => {
      const message = `${file.name}: ${error.message}`;
      if (latest.current === attempt) setOutcome(html`<p class="problem" role="alert">${message}</p>`);
      else complain({ message });
    });
  }

  function onChange({ target }) {
    take(target.files[0]);
    target.value = "";
  }

  function onGear({ target }) {
    checksGear.current = target.checked;
    if (latest.current && !isVideo(latest.current.file)) take(latest.current.file);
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
      <${Tick} label="Check helmets and vests in a photo" onChange=${onGear} />
      <div class="outcome">${outcome}</div>
    </div>
  `;
}
