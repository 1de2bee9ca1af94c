// The arithmetic and the words of weekly schedules. A schedule is a list of periods, as the service stores it.

import { capital, dayAfter, today } from "./format.js";
import { state } from "./state.js";

export const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
export const DAY = 1440; // minutes
export const ALL_DAY = { start: "00:00", end: "00:00" };

const minuteOf = (clock) => 60 * clock.slice(0, 2) + Number(clock.slice(3, 5));
const clockOf = (minute) =>
  [Math.floor(minute / 60), minute % 60].map((part) => String(part).padStart(2, "0")).join(":");

export const isAllDay = ({ start, end }) => start === "00:00" && end === "00:00";
export const isWeekly = ({ dates }) => !dates?.length;
const lengthOf = ({ start, end }) => (minuteOf(end) - minuteOf(start) + DAY) % DAY || DAY;
const weekdayOf = (date) => (new Date(date).getUTCDay() + 6) % 7;

/** For each minute from Monday 00:00, whether the schedule is armed in a week with no special date. */
function minutesOf(schedule) {
  const armed = Array(7 * DAY).fill(!schedule.length);
  for (const period of schedule.filter(isWeekly)) {
    const [{ days, start }, length] = [period, lengthOf(period)];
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
export const minuteNow = () => weekdayOf(today()) * DAY + minuteOf(state.site.local_time.slice(11));

function startsOn({ days, dates = [], except_dates: skipped = [] }, date) {
  return !skipped.includes(date) && (dates.length ? dates.includes(date) : days.includes(DAYS[weekdayOf(date)]));
}

/** `time` is the site's, as in 2030-05-17T18:30. A period may have begun that day, or the day before. */
export function isArmedAt(schedule, time) {
  const holds = (period, daysAgo) => {
    const elapsed = daysAgo * DAY + minuteOf(time.slice(11)) - minuteOf(period.start);
    return startsOn(period, dayAfter(time.slice(0, 10), -daysAgo)) && elapsed >= 0 && elapsed < lengthOf(period);
  };
  return !schedule.length || schedule.some((period) => holds(period, 0) || holds(period, 1));
}

/** The service arms everything while it cannot believe its clock. */
export function isArmedNow(schedule) {
  const clockIsWrong = state.problems.some((problem) => problem.startsWith("the clock is wrong"));
  return clockIsWrong || isArmedAt(schedule, state.site.local_time);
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
  const [weekly, hours] = [schedule.filter(isWeekly), complement(schedule)];
  const isSimpler = hours.length > 0 && hours.length < weekly.length && !hours.some(isAllDay);
  return isSimpler && !weekly.some((period) => period.except_dates?.length) ? hours : null;
}

function daysText(days) {
  const [first, last] = [DAYS.findIndex((day) => days.includes(day)), DAYS.findLastIndex((day) => days.includes(day))];
  if (days.length === 7) return "daily";
  if (days.length > 2 && last - first + 1 === days.length) return `${capital(DAYS[first])}–${capital(DAYS[last])}`;
  return days.map(capital).join(", ");
}

export function periodsText(periods) {
  const hours = (period) => (isAllDay(period) ? "all day" : `${period.start}–${period.end.replace("00:00", "24:00")}`);
  const datesText = (dates) => (dates.length > 2 ? `${dates.length} dates` : dates.join(", "));
  const days = (period) => (isWeekly(period) ? daysText(period.days) : datesText(period.dates));
  const skipped = ({ except_dates: dates }) => (dates?.length ? `, except ${datesText(dates)}` : "");
  return periods.map((period) => `${days(period)} ${hours(period)}${skipped(period)}`).join("; ");
}

export function scheduleText(schedule) {
  const working = workingHoursOf(schedule);
  if (!working) return periodsText(schedule);
  return [`outside ${periodsText(working)}`, periodsText(schedule.filter((period) => !isWeekly(period)))]
    .filter(Boolean)
    .join("; ");
}
