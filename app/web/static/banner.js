// What is wrong, across the top of every page.

import { capital } from "./format.js";
import { isAdmin, siteCameras, state, titleOf } from "./state.js";
import { html } from "./view.js";

const MOST_NAMED = 3;
// Anyone may read /healthz, so it only counts these. The banner names the cameras instead.
const ABOUT_CAMERAS = /^(streams with an error|overloaded|cameras covered)/;
const REWORDINGS = [
  [/^destinations that do not take/, "Alerts are not reaching every destination", "#/settings/alerts"],
  [/heartbeat_url/, "The heartbeat is not getting through", "#/settings/site"],
  [/^worker processes starting/, "Detection is starting"],
];

function faultOf(stream) {
  if (stream.error) return stream.error;
  if (stream.overloaded) return "the box is too busy to search all its frames";
  const isImpaired = state.problems.some((problem) => problem.startsWith("cameras covered"));
  return isImpaired && stream.state === "live" && !stream.watching && "its picture cannot be used";
}

function cameraLines() {
  const faulty = siteCameras().filter(faultOf);
  if (faulty.length > MOST_NAMED)
    return [[`Check these cameras: ${faulty.map(({ name }) => titleOf(name)).join(", ")}`, "#/live"]];
  return faulty.map((stream) => [`${titleOf(stream.name)}: ${faultOf(stream)}`, `#/camera/${stream.name}`]);
}

function otherLine(problem) {
  const [, words = capital(problem), remedy] = REWORDINGS.find(([pattern]) => pattern.test(problem)) ?? [];
  return [words, isAdmin() ? remedy : undefined];
}

export function Banner() {
  const problems = [...state.problems, ...(state.open.unreadable ? ["the incidents cannot be read"] : [])];
  const lines = state.silent
    ? [["The service cannot be reached, so nothing here is current"]]
    : [...cameraLines(), ...problems.filter((problem) => !ABOUT_CAMERAS.test(problem)).map(otherLine)];
  return html`<div class="banner" role="alert">${lines.map(([text, href]) => html`<a href=${href}>${text}</a>`)}</div>`;
}
