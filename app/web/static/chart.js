// A camera's day as charts: people in view, crossings by hour, and when it was not watched.

import { capital, clock, isDay, peopleText, today, when } from "./format.js";
import { DayPicker } from "./forms.js";
import {
  flowText,
  gapPlace,
  gapSentence,
  HISTORY_MS,
  HOUR_MS,
  hourly,
  hoursOf,
  isUnknown,
  lifetimeIn,
  readHistory,
  watchedText,
} from "./history.js";
import { seeksPeople } from "./models.js";
import { Button, dotted, Panel, Swatch } from "./parts.js";
import { setQuery } from "./route.js";
import { html, usePolled, useRef, useState, useWidth } from "./view.js";

const MARGIN = { left: 30, right: 4, top: 8, bottom: 22 };
const BAR_SHARE = 0.8; // of its slot

/** Buckets joined into bars at least a few pixels wide. */
function peopleBars(history, spanMs) {
  const [since, joined] = [Date.parse(history.since), new Map()];
  for (const { start, peak, mean, watched_s: watched } of history.people) {
    const key = since + Math.floor((Date.parse(start) - since) / spanMs) * spanMs;
    const bar = joined.get(key) ?? { peak: 0, seen: 0, watched: 0 };
    joined.set(key, {
      peak: Math.max(bar.peak, peak),
      seen: bar.seen + mean * watched,
      watched: bar.watched + watched,
    });
  }
  return [...joined].map(([start, { peak, seen, watched }]) => {
    const mean = seen / (watched || 1);
    return {
      start,
      values: { peak, mean },
      text: `${clock(start)}: up to ${peopleText(peak)}, ${mean.toFixed(1)} on average`,
    };
  });
}

function crossingBars(history) {
  return hourly(history).map(({ start, ...values }) => {
    return { start, values, text: `${clock(start)} to ${clock(start + HOUR_MS)}: ${values.in} in, ${values.out} out` };
  });
}

/** Each of a bar's `values` is drawn in the class of its name: one over the other, or `sideBySide`. */
function Bars({ label, bars, hours, spanMs, width, height, sideBySide, point }) {
  const step = Math.ceil(Math.max(...bars.flatMap((bar) => Object.values(bar.values)), 1) / 2);
  const [floor, right] = [height - MARGIN.bottom, width - MARGIN.right];
  const x = (time) => MARGIN.left + ((time - hours[0]) / (hours.at(-1) - hours[0])) * (right - MARGIN.left);
  const y = (count) => floor - (count / (2 * step)) * (floor - MARGIN.top);
  const slot = x(hours[0] + spanMs) - x(hours[0]);
  const barWidth = (slot * BAR_SHARE) / (sideBySide ? 2 : 1);
  const bar = ({ start, values, text }) => html`<g key=${start} onPointerEnter=${() => point(text)}>
    <rect class="slot" x=${x(start)} y=${MARGIN.top} width=${slot} height=${floor - MARGIN.top} />
    ${Object.entries(values).map(([kind, count], index) => {
      const left = x(start) + (sideBySide ? index * barWidth : 0);
      return html`<rect class=${kind} x=${left} y=${y(count)} width=${barWidth} height=${floor - y(count)} rx="1.5" />`;
    })}
  </g>`;
  const rule = (count) => html`
    <path class="rule" d="M${MARGIN.left} ${y(count)}H${right}" />
    <text x=${MARGIN.left - 6} y=${y(count) + 4} text-anchor="end">${count}</text>
  `;
  const named = hours.slice(0, -1).filter((_, index) => index % (width > 600 ? 3 : 6) === 0);
  return html`<svg class="chart" viewBox="0 0 ${width} ${height}" role="img" aria-label=${label}>
    ${[0, step, 2 * step].map(rule)}
    ${named.map((hour) => html`<text x=${x(hour)} y=${height - 5}>${clock(hour)}</text>`)}
    ${bars.map(bar)}
  </svg>`;
}

/** Under the chart and on its scale, so that no bar hides a gap. */
function Gaps({ history, hours, point }) {
  const place = (period) => gapPlace(period, hours[0], hours.at(-1));
  function mark(gap) {
    const show = () => point(gapSentence(gap));
    return html`
      <${Button} key=${gap.start} kind="gap" aria-label=${gapSentence(gap)} style=${place(gap)} onPointerEnter=${show}
        onFocus=${show} />
    `;
  }
  return html`<div class="strip lane" style=${{ margin: `0 ${MARGIN.right}px 0 ${MARGIN.left}px` }}>
    <i class="watched" style=${place(lifetimeIn(history))} />${history.gaps.map(mark)}
  </div>`;
}

function Charts({ stream, history, width }) {
  const [pointed, point] = useState(null);
  const [hours, spanMs] = [hoursOf(history), width > 600 ? HOUR_MS / 4 : HOUR_MS / 2];
  const shared = { hours, width, point };
  const count = (line) => (isUnknown(stream, history) ? "unknown" : flowText(line));
  const lines = history.lines.map(
    (line) => `${line.name}${line.retired ? ` (until ${when(line.retired)})` : ""}: ${count(line)}`,
  );
  const summary = dotted(lines, capital(watchedText(history)));
  return html`<div class="charts" onPointerLeave=${({ pointerType }) => pointerType === "mouse" && point(null)}>
    ${
      seeksPeople(stream) &&
      html`
      <div class="legend"><b>People in view</b><${Swatch} kind="mean">Average<//><${Swatch} kind="peak">Most<//>
      <${Swatch} kind="gap">Not watched<//></div>
      <${Bars} label="People over the day" bars=${peopleBars(history, spanMs)} spanMs=${spanMs} height=${150}
        ...${shared} />
    `
    }
    <${Gaps} history=${history} ...${shared} />
    ${
      lines.length > 0 &&
      html`
      <div class="legend"><b>Crossings by hour</b><${Swatch} kind="in">In<//><${Swatch} kind="out">Out<//></div>
      <${Bars} label="Crossings by hour" bars=${crossingBars(history)} spanMs=${HOUR_MS}
        height=${120} sideBySide ...${shared} />
    `
    }
    <p class="muted">${summary}</p>
    <p class="pointed">${pointed}</p>
  </div>`;
}

/** With no day `asked` for, it follows today. */
export function DayPanel({ stream, asked }) {
  const [day, plot] = [isDay(asked) ? asked : today(), useRef(null)];
  const [[history], width] = [usePolled(() => readHistory(stream.name, day), HISTORY_MS, [day]), useWidth(plot)];
  const picker = html`<${DayPicker} day=${day} onPick=${(day) => setQuery({ day: day === today() ? null : day })} />`;
  const charts = history && width > 0 && html`<${Charts} key=${day} ...${{ stream, history, width }} />`;
  return html`<${Panel} title="History" tools=${picker}>
    <div ref=${plot} class="plot">
      ${day > today() ? html`<p class="empty">That day is still to come.</p>` : charts}
    </div>
  <//>`;
}
