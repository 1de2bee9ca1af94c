// The arithmetic and the words of weekly schedules. A schedule is a list of periods, as the service stores it.

import { capital } from "./format.js";
import { state } from "./state.js";

export const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
export const DAY = 1440; // minutes
export const ALL_DAY = { start: "00:00", end: "00:00" };

const minuteOf = (clock) => 60 * clock.slice(0, 2) + Number(clock.slice(3, 5));
const clockOf = (minute) =>
  [Math.floor(minute / 60), minute % 60].map((part) => String(part).padStart(2, "0")).join(":");

export const isAllDay = ({ start, end }) => start === "00:00" && end === "00:00";

/** For each minute from Monday 00:00, whether the schedule is armed. */
function minutesOf(schedule) {
  const armed = Array(7 * DAY).fill(!schedule.length);
  for (const { days, start, end } of schedule) {
    const length = (minuteOf(end) - minuteOf(start) + DAY) % DAY || DAY;
    for (const first of days.map((day) => DAYS.indexOf(day) * DAY + minuteOf(start))) {
      armed.fill(true, first, first + length).fill(true, 0, Math.max(first + length - 7 * DAY, 0));
    }
  }
  return armed;
}

/** For each day, the [from, to] minutes in which the schedule is armed, or with `armed` false, is not. */
export function spansOf(schedule, armed = true) {
  const minutes = minutesOf(schedule);
  return DAYS.map((_, day) => {
    const [own, spans] = [[...minutes.slice(day * DAY, (day + 1) * DAY), !armed], []];
    for (let from = own.indexOf(armed); from >= 0; from = own.indexOf(armed, spans.at(-1)[1])) {
      spans.push([from, own.indexOf(!armed, from)]);
    }
    return spans;
  });
}

/** The site's minute of the week. */
export function minuteNow() {
  const now = state.site.local_time;
  return ((new Date(now.slice(0, 10)).getUTCDay() + 6) % 7) * DAY + minuteOf(now.slice(11));
}

/** The service arms everything while it cannot believe its clock. */
export function isArmedNow(schedule) {
  const clockIsWrong = state.problems.some((problem) => problem.startsWith("the clock is wrong"));
  return !schedule.length || clockIsWrong || minutesOf(schedule)[minuteNow()];
}

/** Periods that hold every minute which `periods` leave out. Days with the same hours share a period. */
export function complement(periods) {
  const byHours = new Map();
  spansOf(periods, false).forEach((spans, day) => {
    for (const [from, to] of spans) {
      const hours = { start: clockOf(from), end: clockOf(to % DAY) };
      if (!byHours.has(`${from} ${to}`)) byHours.set(`${from} ${to}`, { days: [], ...hours });
      byHours.get(`${from} ${to}`).days.push(DAYS[day]);
    }
  });
  return [...byHours.values()];
}

/** The working hours that `schedule` is armed outside of, if it reads most simply that way. */
export function workingHoursOf(schedule) {
  const hours = complement(schedule);
  return hours.length > 0 && hours.length < schedule.length && !hours.some(isAllDay) ? hours : null;
}

function daysText(days) {
  const [first, last] = [DAYS.findIndex((day) => days.includes(day)), DAYS.findLastIndex((day) => days.includes(day))];
  if (days.length === 7) return "daily";
  if (days.length > 2 && last - first + 1 === days.length) return `${capital(DAYS[first])}–${capital(DAYS[last])}`;
  return days.map(capital).join(", ");
}

export function periodsText(periods) {
  const hours = (period) => (isAllDay(period) ? "all day" : `${period.start}–${period.end.replace("00:00", "24:00")}`);
  return periods.map((period) => `${daysText(period.days)} ${hours(period)}`).join("; ");
}

export function scheduleText(schedule) {
  const working = workingHoursOf(schedule);
  return working ? `outside ${periodsText(working)}` : periodsText(schedule);
}
