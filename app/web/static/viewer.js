// One camera's live picture. It asks for a frame only when it is on screen and has shown the last one.

import { every, get, streamPath } from "./api.js";
import { h, show } from "./dom.js";
import { capital, peopleText } from "./format.js";
import { paintDetections, paintLine, paintPicture, paintSearch, paintZone } from "./paint.js";
import { streamNamed, watch } from "./state.js";

const IMPAIRED = {
  covered: "The camera seems to be covered.",
  moved: "The camera seems to have been moved. Check its zones and lines.",
  dark: "It is too dark to see.",
  frozen: "The picture is frozen.",
  no_signal: "The picture is blank. The recorder may have lost this camera.",
  damaged: "The picture is damaged. The network may be losing data.",
};
const WAITING = { connecting: "Connecting…", ended: "The video has ended.", unknown: "The service cannot be reached." };
const STALE_MS = 4000;

export class Viewer {
  /** The shape being edited, which `overlay` paints instead. */
  replaced = () => false;
  overlay = () => {};
  search = false;
  #preview = null;
  #picture = null;
  #freshUntil = 0;
  #onScreen = false;

  constructor(name, signal, { fps, maxWidth }) {
    this.name = name;
    this.canvas = h("canvas", { width: 640, height: 360, role: "img", "aria-label": `The view from ${name}` });
    this.count = h("span.count");
    this.notice = h("p.notice");
    this.element = h("div.viewer", null, this.canvas, this.count, this.notice);
    const observer = new IntersectionObserver((entries) => (this.#onScreen = entries.at(-1).isIntersecting));
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
    every(1000 / fps, signal, () => this.#fetch(maxWidth));
    watch(signal, () => this.paint());
  }

  async #fetch(maxWidth) {
    const stream = streamNamed(this.name);
    if (!this.#onScreen || stream?.state !== "live") return;
    const width = Math.min(Math.max(Math.round(this.canvas.clientWidth * devicePixelRatio), 160), maxWidth);
    const query = { max_width: width, search: this.search, unless: this.#preview?.result.frame };
    const preview = await get(`${streamPath(this.name)}/preview`, query);
    if (!preview) return;
    const picture = Object.assign(new Image(), { src: `data:image/jpeg;base64,${preview.jpeg}` });
    await picture.decode();
    [this.#preview, this.#picture] = [preview, picture];
    this.#freshUntil = performance.now() + STALE_MS + 1000 / stream.fps;
    this.paint();
  }

  /** A picture that is no longer current stays, dimmed, with no boxes and no count. */
  paint() {
    const stream = streamNamed(this.name);
    if (!stream) return;
    const result = stream.state === "live" && performance.now() < this.#freshUntil ? this.#preview.result : null;
    const notice = result
      ? IMPAIRED[result.impaired]
      : (stream.error ?? WAITING[stream.state] ?? "Waiting for a picture…");
    const people = result?.detections.filter((found) => found.label === "person").length;
    show(this.notice, notice && capital(notice));
    const seeksPeople = !stream.watching || stream.people !== null;
    show(this.count, !notice && seeksPeople && peopleText(people));
    this.element.classList.toggle("stale", !result);
    this.element.classList.toggle("failing", Boolean(stream.error || result?.impaired));
    this.canvas.dataset.frame = result?.frame ?? "";
    if (this.#picture && this.canvas.clientWidth) this.#draw(stream, result);
  }

  #draw(stream, result) {
    const view = paintPicture(this.canvas, this.#picture);
    if (result && this.search && this.#preview.stages) paintSearch(view, this.#preview);
    for (const zone of stream.zones.filter((each) => !this.replaced("zones", each))) {
      paintZone(
        view,
        zone,
        result?.zones?.find((status) => status.name === zone.name),
      );
    }
    for (const line of stream.lines.filter((each) => !this.replaced("lines", each))) paintLine(view, line);
    if (result) paintDetections(view, result);
    this.overlay(view);
  }
}
