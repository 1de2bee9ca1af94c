// The form for one zone or line, beside the picture that it is drawn on.

import { amend, isSame, stale, streamPath } from "./api.js";
import { capital } from "./format.js";
import { Complaint, confirmThen, Field, Form, Group, numberOrNull, Tick } from "./forms.js";
import { hasOwnModel, labelsOf } from "./models.js";
import { Button, Panel, toast } from "./parts.js";
import { Refusal } from "./refusals.js";
import { useScheduleField } from "./schedule.js";
import { isComplete } from "./sketch.js";
import { refresh, titleOf } from "./state.js";
import { html, useState } from "./view.js";

const ZONE_NUMBERS = ["dwell_s", "loiter_s", "max_people", "down_s", "near_plant_m"];
const HELP = {
  zones:
    "Tap each corner, around the ground where people's feet would be. " +
    "Drag a corner, or the whole zone, to move it. Tap a side to add a corner there.",
  lines: "Tap the two ends of the line, on the ground. The arrow points in. Drag an end, or the middle, to move it.",
};

function ZoneFields({ stream, zone }) {
  const seeksPlant = labelsOf(stream).includes("plant");
  const [isMask, setMask] = useState(Boolean(zone?.ignore));
  const requires = (item) =>
    html`<${Tick} label="A ${item}" name="require" value=${item} on=${zone?.require.includes(item)} />`;
  return html`
    <fieldset disabled=${isMask}>
      <div class="pair">
        <${Field} label="Loitering after (s)" name="loiter_s" type="number" value=${zone?.loiter_s}
          placeholder="never" />
        <${Field} label="Crowded above" name="max_people" type="number" step="1" value=${zone?.max_people}
          placeholder="never" />
        <${Field} label="Lying still for (s)" name="down_s" type="number" value=${zone?.down_s} placeholder="never"
          hint="Someone who has fallen." />
        <${Field} label="Near moving plant (m)" name="near_plant_m" type="number" value=${zone?.near_plant_m}
          placeholder="never" hint=${seeksPlant ? "A rough distance." : "The camera must look for plant too."} />
      </div>
      <${Group} label="Everyone must wear"><div class="choices">${["helmet", "vest"].map(requires)}</div><//>
      <small>With any of these, it alerts on them and not on entry.</small>
    </fieldset>
    <${Tick} label="Ignore everything here instead" hint="For a pavement, or a poster" name="ignore" on=${zone?.ignore}
      onChange=${({ target }) => setMask(target.checked)} />
  `;
}

/** What guards against needless alerts. */
function Thresholds({ shape, isZone }) {
  const number = (label, name) =>
    html`<${Field} ...${{ label, name }} type="number" value=${shape?.[name]} placeholder="any" />`;
  return html`
    <details open=${Boolean(shape?.dwell_s || shape?.min_score)}>
      <summary>Fewer false alarms</summary>
      <div class="pair">
        ${isZone && number("Shortest visit (s)", "dwell_s")}${number("Least score, 0 to 1", "min_score")}
      </div>
    </details>
  `;
}

function readZone(data, polygon) {
  const numbers = ZONE_NUMBERS.map((name) => [name, numberOrNull(data.get(name))]);
  return { polygon, ignore: data.has("ignore"), require: data.getAll("require"), ...Object.fromEntries(numbers) };
}

function LabelFields({ stream, shape }) {
  const offered = [...new Set([...labelsOf(stream), ...(shape?.labels ?? [])])];
  const chosen = shape?.labels ?? (offered.includes("person") ? ["person"] : offered);
  const tick = (label) =>
    html`<${Tick} key=${label} label=${capital(label)} name="labels" value=${label} on=${chosen.includes(label)} />`;
  const other = html`
    <input name="labels" aria-label="Another label" placeholder="What your own model finds" autocapitalize="off" />
  `;
  return html`<${Group} label="Applies to" names=${["labels"]}>
    <div class="choices">${offered.map(tick)}</div>
    ${hasOwnModel(stream) && other}
  <//>`;
}

function readLabels(data) {
  const labels = data
    .getAll("labels")
    .map((label) => label.trim())
    .filter(Boolean);
  if (!labels.length) throw new Refusal("Choose at least one.", { field: "labels" });
  return [...new Set(labels)];
}

/** Put `shape` in place of `original`. The list is read afresh, to keep what others have drawn meanwhile. */
async function save(name, kind, original, shape) {
  const what = original?.name ?? titleOf(name);
  await amend(streamPath(name), what, ({ [kind]: shapes }) => {
    const place = original ? shapes.findIndex((each) => each.id === original.id) : shapes.length;
    if (original && !isSame(shapes[place], original)) throw stale(what);
    return { [kind]: shapes.toSpliced(place, 1, ...(shape ? [{ ...original, ...shape }] : [])) };
  });
  await refresh();
}

export function Editor({ stream, sketch }) {
  const { kind, original, points } = sketch.draft;
  const isZone = kind === "zones";
  const [noun, example] = isZone ? ["zone", "Under the crane"] : ["line", "Main gate"];
  const [scheduleField, readSchedule] = useScheduleField(original?.schedule ?? []);

  async function submit(data) {
    const advice = `Mark ${isZone ? "at least three corners" : "both ends"} on the picture.`;
    if (!isComplete(sketch.draft)) throw new Refusal(advice, { field: "points" });
    const shape = {
      name: data.get("name"),
      labels: readLabels(data),
      schedule: readSchedule(data),
      alert: data.has("alert"),
      min_score: numberOrNull(data.get("min_score")),
    };
    await save(stream.name, kind, original, { ...shape, ...(isZone ? readZone(data, points) : { points }) });
    toast(`Saved ${shape.name}.`);
    sketch.close();
  }

  function remove() {
    const perform = () => save(stream.name, kind, original, null).then(sketch.close);
    confirmThen(`Delete ${original.name}?`, `The ${noun} will raise no more events.`, "Delete", perform);
  }

  const others = html`
    <${Button} onClick=${sketch.close}>Cancel<//>
    ${original && html`<${Button} kind="danger" onClick=${remove}>Delete<//>`}
  `;
  return html`<${Panel} title="${original ? "Edit" : "New"} ${noun}">
    <${Form} action="Save" submit=${submit} others=${others}>
      <div class="field"><p class="muted">${HELP[kind]}</p><${Complaint} names=${["polygon", "points"]} /></div>
      <${Field} label="Name" name="name" value=${original?.name} required maxlength="64" placeholder=${example} />
      <${Tick} label="Raise alerts" hint="Otherwise its events are only recorded" name="alert"
        on=${original?.alert ?? isZone} />
      <${LabelFields} stream=${stream} shape=${original} />
      ${isZone && html`<${ZoneFields} stream=${stream} zone=${original} />`}
      ${scheduleField}
      <${Thresholds} shape=${original} isZone=${isZone} />
    <//>
  <//>`;
}
