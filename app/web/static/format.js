// Times, in the site's zone, and events, in words.

import { state } from "./state.js";

function inSiteTime(time, locale, options) {
  const { time_zone: timeZone, local_time: now } = state.site;
  if (timeZone) return new Date(time).toLocaleString(locale, { ...options, timeZone });
  const offset = Date.parse(`${now.slice(0, 19)}Z`) - Date.parse(now.replace(/\.\d+/, ""));
  return new Date(+new Date(time) + offset).toLocaleString(locale, { ...options, timeZone: "UTC" });
}

export const clock = (time) => inSiteTime(time, [], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
export const dayOf = (time) => inSiteTime(time, "sv", { dateStyle: "short" }); // Swedish writes 2030-05-17
export const today = () => state.site.local_time.slice(0, 10);
export const dayAfter = (day, days = 1) => new Date(Date.parse(day) + days * 86400000).toISOString().slice(0, 10);
export const isDay = (text) => /^2\d{3}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));
export const dayRange = (day) => ({ since: `${day}T00:00`, until: `${dayAfter(day)}T00:00` });
export const dateText = (time) => inSiteTime(time, [], { dateStyle: "medium" });
export const zoneText = () => state.site.time_zone?.replaceAll("_", " ") ?? "the box's own zone";

export function when(time) {
  const date = dayOf(time) === today() ? {} : { day: "numeric", month: "short" };
  return inSiteTime(time, [], { ...date, hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
}

/** For a limit that someone set, which is never rounded. */
export function exactDuration(seconds) {
  const parts = { h: Math.floor(seconds / 3600), min: Math.floor(seconds / 60) % 60, s: +(seconds % 60).toFixed(3) };
  const given = Object.entries(parts).filter(([, count]) => count);
  return given.map(([unit, count]) => `${count} ${unit}`).join(" ") || "0 s";
}

export function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 600) return exactDuration(Math.round(seconds));
  if (minutes < 60) return `${minutes} min`;
  if (minutes >= 2880) return `${Math.round(minutes / 1440)} days`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

export const peopleText = (count) => `${count} ${count === 1 ? "person" : "people"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const gapText = (seconds) => (seconds >= 1 ? `not watched for ${duration(seconds)}` : "watched throughout");

const subject = ({ label = "person" }) => (label === "person" ? "someone" : label);

const CUTOFFS = {
  offline: "the camera went offline",
  covered: "the camera was covered",
  moved: "the camera was moved",
  dark: "the picture went dark",
  frozen: "the picture froze",
  no_signal: "the signal was lost",
  damaged: "the video was damaged",
  restarted: "the service restarted",
  ended: "the video ended",
  failed: "the video failed",
  new_source: "the camera's address changed",
  disarmed: "the zone's hours ended",
  removed: "the zone was removed",
};

function leftText({ zone, duration_s: seconds, reason }) {
  if (!reason) return `${zone}: left after ${duration(seconds)}`;
  return `${zone}: inside for ${duration(seconds)}, until ${CUTOFFS[reason] ?? reason}`;
}

/** By type: its name in a list, its tone, and a sentence for one event. */
export const EVENTS = {
  zone_entered: ["Zone entered", "warn", (e) => `${e.zone}: ${subject(e)} entered`],
  zone_left: ["Zone left", "plain", leftText],
  loitering: ["Loitering", "bad", (e) => `${e.zone}: loitering for ${duration(e.duration_s)}`],
  crowding: ["Crowding", "bad", (e) => `${e.zone}: crowded, ${peopleText(e.people)}`],
  gear_missing: ["No helmet or vest", "bad", (e) => `${e.zone}: no ${e.missing.join(" or ")}`],
  person_down: ["Person down", "bad", (e) => `${e.zone}: someone is down, and not moving`],
  near_plant: ["Near moving plant", "bad", (e) => `${e.zone}: someone is near moving plant`],
  line_crossed: ["Line crossed", "info", (e) => `${e.line}: ${subject(e)} went ${e.direction}`],
  camera_offline: ["Camera offline", "bad", (e) => `Camera offline${e.reason ? `: ${e.reason}` : ""}`],
  camera_online: ["Camera online", "ok", (e) => `Camera back after ${duration(e.duration_s)}`],
  camera_tampered: ["Camera tampered", "bad", (e) => `Camera ${e.reason}`],
  camera_blind: ["Camera blind", "bad", (e) => `Camera blind: ${CUTOFFS[e.reason] ?? e.reason}`],
  camera_restored: ["View restored", "ok", () => "The camera's view is back"],
  test: ["Test", "plain", (e) => `Test alert for ${e.destination}`],
};

export const eventText = (event) => EVENTS[event.type]?.[2](event) ?? capital(event.type.replaceAll("_", " "));

const TONES = { live: "ok", connecting: "plain", ended: "plain", unknown: "plain" };

/** A stream's tone and label. It is not called live unless it has a usable picture. */
export function statusOf(stream) {
  if (stream.state === "live" && !stream.watching) return ["bad", "Not watching"];
  if (stream.overloaded) return ["warn", "Overloaded"];
  return [TONES[stream.state] ?? "bad", stream.state === "reconnecting" ? "Offline" : capital(stream.state)];
}
