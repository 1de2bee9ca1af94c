// A camera's day: the chart of people, and the strip that shows when it was watched.

import { get, streamPath } from "./api.js";
import { h, svg } from "./dom.js";
import { clock, dayAfter, dayOf, duration, gapText, peopleText, today } from "./format.js";

const HOUR_MS = 3600000;
const MARGIN = { left: 28, right: 8, top: 8, bottom: 22 };
const HEIGHT = 190;

export function readHistory(name, day = today()) {
  return get(`${streamPath(name)}/history`, { since: `${day}T00:00`, until: `${dayAfter(day)}T00:00` });
}

/** Each hour's start, and the day's end. A day has 23 to 25 of them. */
function hoursOf(history) {
  const hours = [Date.parse(history.since)];
  while (dayOf(hours.at(-1)) === dayOf(hours[0])) hours.push(hours.at(-1) + HOUR_MS);
  return hours;
}

function scale(from, to, left, right) {
  return (time) => left + ((new Date(time) - from) / (to - from)) * (right - left);
}

function gapMarks(history, x, y, height, leastWidth) {
  return history.gaps.map(({ start, end }) => {
    const title = `Not watched from ${clock(start)} to ${clock(end)} (${duration((new Date(end) - new Date(start)) / 1000)})`;
    const width = Math.max(x(end) - x(start), leastWidth);
    return svg("rect", { class: "gap", x: x(start), y, width, height }, svg("title", null, title));
  });
}

export function coverage(history) {
  const x = scale(Date.parse(history.since), Date.parse(history.until) + 1, 0, 400);
  const bar = svg("rect", { class: "watched", width: 400, height: 4 });
  const strip = svg("svg", { viewBox: "0 0 400 4", preserveAspectRatio: "none" }, bar, gapMarks(history, x, 0, 4, 1));
  return h("div.coverage", null, strip, h("small", null, `Today: ${gapText(history.unwatched_s)}`));
}

/** Buckets joined into bars at least a few pixels wide. */
function bars(history, spanMs) {
  const [since, joined] = [Date.parse(history.since), new Map()];
  for (const { start, peak, mean, watched_s: watched } of history.people) {
    const key = since + Math.floor((new Date(start) - since) / spanMs) * spanMs;
    const bar = joined.get(key) ?? { start: key, peak: 0, seen: 0, watched: 0 };
    joined.set(key, {
      ...bar,
      peak: Math.max(bar.peak, peak),
      seen: bar.seen + mean * watched,
      watched: bar.watched + watched,
    });
  }
  return [...joined.values()].map((bar) => ({ ...bar, mean: bar.seen / (bar.watched || 1) }));
}

export function chart(history, width) {
  const hours = hoursOf(history);
  const [spanMs, hourStep] = width > 600 ? [HOUR_MS / 4, 3] : [HOUR_MS / 2, 6];
  const columns = bars(history, spanMs);
  const step = Math.ceil(Math.max(...columns.map((bar) => Math.max(bar.peak, bar.mean)), 1) / 4);
  const x = scale(hours[0], hours.at(-1), MARGIN.left, width - MARGIN.right);
  const floor = HEIGHT - MARGIN.bottom;
  const y = (people) => floor - (people / (4 * step)) * (floor - MARGIN.top);
  const barWidth = x(hours[0] + spanMs) - x(hours[0]) - 1.5;
  const column = (kind, bar) =>
    svg("rect", {
      class: kind,
      x: x(bar.start),
      y: y(bar[kind]),
      width: barWidth,
      height: floor - y(bar[kind]),
      rx: 1.5,
    });
  const title = (bar) => `${clock(bar.start)}: up to ${peopleText(bar.peak)}, ${bar.mean.toFixed(1)} on average`;
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": "People over the day" },
    gapMarks(history, x, MARGIN.top, floor - MARGIN.top, 1),
    [0, 1, 2, 3, 4].map((line) => [
      svg("path", { class: "rule", d: `M${MARGIN.left} ${y(line * step)}H${width - MARGIN.right}` }),
      svg("text", { x: MARGIN.left - 8, y: y(line * step) + 4, "text-anchor": "end" }, line * step),
    ]),
    hours
      .slice(0, -1)
      .map((hour, index) => index % hourStep === 0 && svg("text", { x: x(hour), y: HEIGHT - 5 }, clock(hour))),
    columns.map((bar) => svg("g", null, svg("title", null, title(bar)), column("peak", bar), column("mean", bar))),
  );
}
