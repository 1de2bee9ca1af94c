// One camera's live picture. It asks for a frame only when it is on screen and has shown the last one.

import { every, get, streamPath } from "./api.js";
import { capital, peopleText } from "./format.js";
import { seeksPeople } from "./models.js";
import { decodePicture, paintDetections, paintLine, paintPicture, paintSearch, paintZone } from "./paint.js";
import { SketchLayer } from "./sketch.js";
import { streamNamed, titleOf } from "./state.js";
import { html, useEffect, useLayoutEffect, useRef, useState, useTask, useWidth } from "./view.js";
import { isArmedNow } from "./week.js";

const IMPAIRED = {
  covered: "The camera seems to be covered.",
  moved: "The camera seems to have been moved. Check its zones and lines.",
  dark: "It is too dark to see.",
  frozen: "The picture is frozen.",
  no_signal: "The picture is blank. The recorder may have lost this camera.",
  damaged: "The picture is damaged. The network may be losing data.",
};
const WAITING = { connecting: "Connecting…", ended: "The video has ended.", unknown: "The service cannot be reached." };
const STALE_MS = 2500; // after the next frame was due, at the camera's pace or the link's
const MAX_WIDTH = 1280;

/** The latest preview, with its decoded `picture`, and whether it is still current. */
function usePreview(stream, canvas, fps, search) {
  const [preview, setPreview] = useState(null);
  const [expired, setExpired] = useState(null);

  function follow(signal) {
    let [onScreen, frame] = [false, undefined];
    const observer = new IntersectionObserver((entries) => (onScreen = entries.at(-1).isIntersecting));
    observer.observe(canvas.current);
    signal.addEventListener("abort", () => observer.disconnect());
    every(1000 / fps, signal, async () => {
      if (!onScreen || !canvas.current || streamNamed(stream.name)?.state !== "live") return;
      const width = Math.min(Math.max(Math.round(canvas.current.clientWidth * devicePixelRatio), 160), MAX_WIDTH);
      const askedAt = performance.now();
      const next = await get(`${streamPath(stream.name)}/preview`, { max_width: width, search, unless: frame });
      if (!next) return;
      const picture = await decodePicture(next.jpeg);
      frame = next.result.frame;
      if (!signal.aborted) setPreview({ ...next, picture, tookMs: performance.now() - askedAt });
    });
  }

  useTask(follow, [fps, search]);
  useEffect(() => {
    const dueMs = Math.max(1000 / stream.fps, 1000 / fps, preview?.tookMs ?? 0);
    const timer = setTimeout(() => setExpired(preview), dueMs + STALE_MS);
    return () => clearTimeout(timer);
  }, [preview]);
  return [preview, preview !== null && preview !== expired && stream.state === "live"];
}

function paint(canvas, stream, preview, result, draft) {
  const view = paintPicture(canvas, preview.picture);
  const kept = (shapes) => shapes.filter((shape) => shape.id !== draft?.original?.id);
  const statusOf = (zone) => result?.zones?.find((status) => status.name === zone.name);
  if (result && preview.stages) paintSearch(view, preview);
  for (const zone of kept(stream.zones)) paintZone(view, zone, statusOf(zone));
  for (const line of kept(stream.lines)) paintLine(view, line, isArmedNow(line.schedule));
  if (result)
    paintDetections(
      view,
      result,
      stream.zones.filter((zone) => statusOf(zone)?.armed),
    );
  if (draft?.kind === "zones") paintZone(view, { polygon: draft.points });
  if (draft?.kind === "lines") paintLine(view, draft);
}

/** A picture that is no longer current stays, dimmed, with no boxes and no count. Nothing is drawn without one. */
export function Viewer({ stream, fps, search = false, sketch }) {
  const canvas = useRef(null);
  const [[preview, isCurrent], width] = [usePreview(stream, canvas, fps, search), useWidth(canvas)];
  const [result, draft] = [isCurrent ? preview.result : null, sketch?.draft];
  const waiting = stream.error ?? WAITING[stream.state] ?? "Waiting for a picture…";
  const notice = result ? IMPAIRED[result.impaired] : capital(waiting);
  const people = !notice && seeksPeople(stream) && result.detections.filter(({ label }) => label === "person");
  const looks = [!result && "stale", (stream.error || result?.impaired) && "failing", draft && preview && "drawing"];

  useLayoutEffect(() => {
    if (preview && width) paint(canvas.current, stream, preview, result, draft);
  }, [stream, preview, result, draft, width]);
  const shape = preview && { "--shape": preview.picture.width / preview.picture.height };
  return html`<div class="viewer ${looks.filter(Boolean).join(" ")}" style=${shape}>
    <canvas ref=${canvas} width="640" height="360" role="img" aria-label="The view from ${titleOf(stream.name)}"
      data-frame=${result?.frame ?? ""} />
    <span class="count">${people && peopleText(people.length)}</span>
    <p class="notice">${notice}${draft && !preview && html`<b>There is no picture to draw on yet.</b>`}</p>
    ${draft && preview && html`<${SketchLayer} sketch=${sketch} />`}
  </div>`;
}
