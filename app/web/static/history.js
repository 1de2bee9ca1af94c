// Reading a camera's day, and the strip that shows when it was watched.

import { get, streamPath } from "./api.js";
import { clock, dayOf, dayRange, duration, gapText } from "./format.js";
import { html } from "./view.js";

export const HISTORY_MS = 10000;
export const HOUR_MS = 3600000;
const SLACK_S = 5; // between the service's clock and our last reading of it

export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const crossings = (lines, way) => sum(lines.map((line) => line[way]));

/** A line that counts several labels gives each its own count. */
export function flowText(line) {
  const [flow, labels] = [(each) => `${each.in} in, ${each.out} out`, Object.entries(line.labels)];
  return labels.length > 1 ? labels.map(([label, each]) => `${label} ${flow(each)}`).join("; ") : flow(line);
}

export const readHistory = (name, day) => get(`${streamPath(name)}/history`, dayRange(day));

/** The part of a history in which its camera existed. The time before is neither watched nor a gap. */
export function lifetimeIn({ since, until, added }) {
  const start = Math.min(Math.max(Date.parse(since), Date.parse(added ?? since)), Date.parse(until));
  return { start: new Date(start).toISOString(), end: until };
}

export function watchedText(history) {
  const { since, added, unwatched_s: unwatched } = history;
  if (!added || Date.parse(added) <= Date.parse(since)) return gapText(unwatched);
  if (dayOf(added) !== dayOf(since)) return "the camera had not been added yet";
  return unwatched >= 1
    ? `added at ${clock(added)}, ${gapText(unwatched)}`
    : `watched since it was added at ${clock(added)}`;
}

/** A count of nothing, over a time of which none was watched, is no count. */
export function isUnknown(stream, history) {
  const [{ start, end: until }, { unwatched_s: unwatched, lines }] = [lifetimeIn(history), history];
  const wasWatched = (Date.parse(until) - Date.parse(start)) / 1000 - unwatched > SLACK_S;
  const isWatched = stream.watching && Date.parse(until) > Date.now() - HOUR_MS;
  return !wasWatched && !isWatched && !lines.some((line) => line.in + line.out);
}

/** Each hour's start, and the day's end. A day has 23 to 25 of them. */
export function hoursOf(history) {
  const hours = [Date.parse(history.since)];
  while (dayOf(hours.at(-1)) === dayOf(hours[0])) hours.push(hours.at(-1) + HOUR_MS);
  return hours;
}

/** Crossings in each hour so far. */
export function hourly(history) {
  const hours = hoursOf(history).filter((start) => start < Date.parse(history.until));
  return hours.map((start) => {
    const isWithin = (bucket) => Math.floor((Date.parse(bucket.start) - start) / HOUR_MS) === 0;
    const buckets = history.crossings.filter(isWithin);
    return { start, in: crossings(buckets, "in"), out: crossings(buckets, "out") };
  });
}

export function gapSentence({ start, end }) {
  const length = duration((Date.parse(end) - Date.parse(start)) / 1000);
  return `Not watched from ${clock(start)} to ${clock(end)} (${length})`;
}

/** Where a gap lies along a strip of the times `from` to `to`. The style sheet keeps a short one wide enough to see. */
export function gapPlace({ start, end }, from, to) {
  const share = (ms) => `${(100 * ms) / (to - from || 1)}%`;
  return { "--from": share(Date.parse(start) - from), "--length": share(Date.parse(end) - Date.parse(start)) };
}

export function Coverage({ stream, history }) {
  if (stream.trial) return html`<small>A trial: it records nothing, and alerts nobody</small>`;
  const span = history && [Date.parse(history.since), Date.parse(history.until)];
  const mark = (gap) => html`<i class="gap" title=${gapSentence(gap)} style=${gapPlace(gap, ...span)} />`;
  const watched = history && html`<i class="watched" style=${gapPlace(lifetimeIn(history), ...span)} />`;
  return html`<div class="coverage">
    <div class="strip">${watched}${history?.gaps.map(mark)}</div>
    <small>Today: ${history ? watchedText(history) : "…"}</small>
  </div>`;
}
