// Choosing the days and the cameras of the site's report, which opens as a page of its own.

import { address } from "./api.js";
import { dayAfter, isDay, today, zoneText } from "./format.js";
import { Choice, DayPicker, Group } from "./forms.js";
import { Button, Heading, icon, Panel } from "./parts.js";
import { setQuery } from "./route.js";
import { isAdmin, siteCameras, titleOf } from "./state.js";
import { html } from "./view.js";

const MOST_DAYS = 400;

/** By name: the first day and the last. Weeks begin on Monday. */
export function usualPeriods(day) {
  const monday = dayAfter(day, -((new Date(day).getUTCDay() + 6) % 7));
  const monthsEnd = dayAfter(`${day.slice(0, 8)}01`, -1);
  return {
    "Last 7 days": [dayAfter(day, -6), day],
    "Last week": [dayAfter(monday, -7), dayAfter(monday, -1)],
    "Last month": [`${monthsEnd.slice(0, 8)}01`, monthsEnd],
  };
}

/** The service's own would fill a new tab with JSON. */
function refusalOf(from, to) {
  if (from > today()) return "That day is still to come.";
  if (from > to) return "The first day is after the last.";
  return dayAfter(from, MOST_DAYS) <= (to < today() ? to : today()) && `A report covers at most ${MOST_DAYS} days.`;
}

export function ReportPage({ query }) {
  const periods = usualPeriods(today());
  const [from, to] = [query.from, query.to].map((day, end) => (isDay(day) ? day : periods["Last 7 days"][end]));
  const cameras = siteCameras().map(({ name }) => [name, titleOf(name)]);
  const stream = cameras.find(([name]) => name === query.stream)?.[0];
  const period = ([name, [first, last]]) => html`
    <${Button} aria-pressed=${first === from && last === to} onClick=${() => setQuery({ from: first, to: last })}>
      ${name}
    <//>
  `;
  const link = (path) => address(path, { since: from, until: dayAfter(to), stream });
  const refusal = refusalOf(from, to);
  const links = html`<div class="actions">
    <a class="button primary" href=${link("/v1/report.html")} target="_blank">Open the report</a>
    <a class="button" href=${link("/v1/report.html")} download>${icon("download")}Save it</a>
  </div>`;
  const weekly = html`<p class="muted">
    ${"To get last week's by email each Monday, add an email address under "}<a href="#/settings/alerts">Alerts</a>.
  </p>`;
  return html`<div class="narrow">
    <${Heading} title="Report" />
    <${Panel} title="One page, to print or send on">
      <p class="muted">People, crossings, incidents, helmets and vests, with how much of the time was watched.</p>
      <div class="actions">${Object.entries(periods).map(period)}</div>
      <div class="pair roomy">
        <${Group} label="First day"><${DayPicker} day=${from} onPick=${(from) => setQuery({ from })} /><//>
        <${Group} label="Last day" hint="Days are in ${zoneText()}.">
          <${DayPicker} day=${to} onPick=${(to) => setQuery({ to })} />
        <//>
      </div>
      <${Choice} label="Camera" options=${[["", "All cameras"], ...cameras]} value=${stream}
        onChoose=${(stream) => setQuery({ stream })} />
      ${refusal ? html`<p class="problem" role="alert">${refusal}</p>` : links}${isAdmin() && weekly}
    <//>
  </div>`;
}
