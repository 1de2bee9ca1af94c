// The part of a form that sets when a zone or a line is armed, with a view of the week that results.

import { isSame } from "./api.js";
import { Dates } from "./dates.js";
import { capital, clock, zoneText } from "./format.js";
import { Choice, Group, Tick } from "./forms.js";
import { Button } from "./parts.js";
import { Refusal } from "./refusals.js";
import { state } from "./state.js";
import { html, useState } from "./view.js";
import {
  ALL_DAY,
  complement,
  DAY,
  DAYS,
  isAllDay,
  isWeekly,
  minuteNow,
  periodsText,
  spansOf,
  workingHoursOf,
} from "./week.js";

const MODES = [
  ["always", "Always"],
  ["outside", "Outside working hours"],
  ["during", "Only at chosen hours"],
];
const USUAL = {
  outside: { days: DAYS.slice(0, 5), start: "07:00", end: "18:00" },
  during: { days: DAYS, start: "18:00", end: "06:00" },
};

let rowsMade = 0;
const asRow = (period) => ({ ...period, key: rowsMade++, allDay: isAllDay(period) });
const asPeriod = ({ key, allDay, ...period }) => ({ ...period, ...(allDay && ALL_DAY) });

/** The rows of each mode, the `holidays`, and the `others` with dates, which only the API sets and the form keeps. */
function planOf(schedule) {
  const [working, dated] = [workingHoursOf(schedule), schedule.filter((period) => !isWeekly(period))];
  const mode = !schedule.length ? "always" : working ? "outside" : "during";
  const rows = (each, periods) => (each === mode ? periods : [USUAL[each]]).map(asRow);
  const isHoliday = (period) => isAllDay(period) && !period.except_dates.length;
  const [holidays, others] = [
    dated.filter(isHoliday).flatMap(({ dates }) => dates),
    dated.filter((each) => !isHoliday(each)),
  ];
  return {
    mode,
    always: [],
    outside: rows("outside", working),
    during: rows("during", schedule.filter(isWeekly)),
    holidays,
    others,
  };
}

function scheduleOf({ mode, holidays, others, ...rows }) {
  if (mode === "always") return [];
  const periods = rows[mode].map(asPeriod).filter(({ start, end }) => start && end);
  const weekly = mode === "outside" ? complement(periods) : periods;
  return [...weekly, ...others, ...(holidays.length ? [{ dates: holidays, ...ALL_DAY }] : [])];
}

function Week({ schedule }) {
  const [share, now] = [(minutes) => `${(100 * minutes) / DAY}%`, minuteNow()];
  const day = (spans, index) => html`
    <span>${capital(DAYS[index])}</span>
    <div class="track" data-day=${DAYS[index]}>
      ${spans.map(([from, to]) => html`<i style=${{ left: share(from), width: share(to - from) }} />`)}
      ${Math.floor(now / DAY) === index && html`<b title="Now" style=${{ left: share(now % DAY) }} />`}
    </div>
  `;
  return html`
    <div class="week" aria-hidden="true">
      ${spansOf(schedule).map(day)}
      <div class="scale">${["00", "06", "12", "18", "24"].map((hour) => html`<span>${hour}</span>`)}</div>
    </div>
    <small class="unarmed">${`Not armed: ${periodsText(complement(schedule)) || "never"}.`}</small>
  `;
}

function PeriodRow({ row, change, remove }) {
  const toggle = (day) => change({ days: DAYS.filter((each) => row.days.includes(each) !== (each === day)) });
  const tick = (day) =>
    html`<${Tick} label=${capital(day)} checked=${row.days.includes(day)} onChange=${() => toggle(day)} />`;
  const time = (label, name) =>
    html`
      <input type="time" required aria-label=${label} defaultValue=${row[name]}
        onChange=${({ target }) => change({ [name]: target.value })} />
    `;
  return html`<div class="period">
    <div class="days">
      ${DAYS.map(tick)}
    </div>
    ${!row.allDay && html`<div class="hours">${time("From", "start")}to${time("To", "end")}</div>`}
    <div class="caption">
      <${Tick} label="All day" checked=${row.allDay} onChange=${() => change({ allDay: !row.allDay })} />
      ${remove && html`<${Button} kind="quiet" onClick=${remove}>Remove<//>`}
    </div>
  </div>`;
}

/** The field, and a function that reads the schedule from it. One that was not touched comes back as it was. */
export function useScheduleField(original) {
  const [first] = useState(() => planOf(original));
  const [plan, setPlan] = useState(first);
  const [rows, setRows] = [plan[plan.mode], (rows) => setPlan({ ...plan, [plan.mode]: rows })];

  const isTimed = plan.mode !== "always";

  /** A date that was typed and not yet added counts too. */
  function read(data) {
    const whole = { ...plan, holidays: [...new Set([...plan.holidays, ...data.getAll("holiday").filter(Boolean)])] };
    const refuse = (message) => new Refusal(message, { field: "schedule" });
    if (rows.some(({ days }) => !days.length)) throw refuse("Choose at least one day for each period.");
    if (isTimed && !scheduleOf(whole).length) throw refuse("With these hours it would never be armed.");
    return isSame(whole, first) ? original : scheduleOf(whole);
  }

  function periodRow(row) {
    const change = (fields) => setRows(rows.map((each) => (each === row ? { ...row, ...fields } : each)));
    const remove =
      (rows.length > 1 || (plan.mode === "during" && plan.holidays.length > 0)) &&
      (() => setRows(rows.filter((each) => each !== row)));
    return html`<${PeriodRow} key=${row.key} ...${{ row, change, remove }} />`;
  }

  const hint = `Site time is ${clock(state.site.local_time)} (${zoneText()}).`;
  const field = html`<${Group} label="Armed" names=${["schedule", "dates"]} hint=${isTimed && hint}>
    <${Choice} label="When" options=${MODES} value=${plan.mode} onChoose=${(mode) => setPlan({ ...plan, mode })} />
    ${plan.mode === "outside" && html`<small>People are at work:</small>`}
    ${rows.map(periodRow)}
    ${isTimed && html`<${Button} onClick=${() => setRows([...rows, asRow(USUAL[plan.mode])])}>Add hours<//>`}
    ${scheduleOf(plan).length > 0 && html`<${Week} schedule=${scheduleOf(plan)} />`}
    ${isTimed && plan.others.length > 0 && html`<small>${`Also armed: ${periodsText(plan.others)}.`}</small>`}
    ${isTimed && html`<${Dates} dates=${plan.holidays} onChange=${(holidays) => setPlan({ ...plan, holidays })} />`}
  <//>`;
  return [field, read];
}
