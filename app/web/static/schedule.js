// A weekly schedule, in words and as a form.

import { button, h } from "./dom.js";
import { capital, clock } from "./format.js";
import { input, tick } from "./forms.js";
import { state } from "./state.js";

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

function daysText(days) {
  const [first, last] = [DAYS.findIndex((day) => days.includes(day)), DAYS.findLastIndex((day) => days.includes(day))];
  if (days.length === 7) return "daily";
  if (days.length > 2 && last - first + 1 === days.length) return `${capital(DAYS[first])}–${capital(DAYS[last])}`;
  return days.map(capital).join(", ");
}

export function scheduleText(schedule) {
  const hours = ({ start, end }) => (start === end && start === "00:00" ? "all day" : `${start}–${end}`);
  return schedule.map((period) => `${daysText(period.days)} ${hours(period)}`).join("; ");
}

function periodRow({ days, start, end }) {
  const time = (label, value) => input(null, value, { type: "time", required: true, "aria-label": label });
  const remove = button(".quiet", () => row.remove(), "Remove");
  const ticks = DAYS.map((day) => tick(capital(day), null, days.includes(day), { value: day }));
  const row = h(
    "div.period",
    null,
    h("div.days", null, ticks),
    h("div.hours", null, time("From", start), "to", time("To", end), remove),
  );
  return row;
}

function readPeriod(row) {
  const [start, end] = [...row.querySelectorAll("[type=time]")].map((field) => field.value);
  const days = [...row.querySelectorAll(":checked")].map((box) => box.value);
  if (!days.length) throw new Error("Choose at least one day for each period.");
  return { days, start, end };
}

/** Its element, and a function that reads it. */
export function scheduleField(schedule) {
  const rows = h("div.periods", null, schedule.map(periodRow));
  const add = button("", () => rows.append(periodRow({ days: DAYS, start: "18:00", end: "06:00" })), "Add hours");
  const zone = state.site.time_zone ?? "the box's own zone";
  const hint = h(
    "small",
    null,
    `Always, unless hours are given. Site time is ${clock(state.site.local_time)} (${zone}).`,
  );
  return [h("div.field", null, h("span", null, "Armed"), rows, add, hint), () => [...rows.children].map(readPeriod)];
}
