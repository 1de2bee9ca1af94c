// The form for one zone or line, beside the picture that it is drawn on.

import { amend, isSame, stale, streamPath } from "./api.js";
import { button, h, panel, toast } from "./dom.js";
import { confirmThen, field, form, input, numberInput, numberOrNull, tick } from "./forms.js";
import { scheduleField } from "./schedule.js";
import { Sketch } from "./sketch.js";
import { refresh } from "./state.js";

const HELP = {
  zones: "Tap the picture at each corner, around the ground where people's feet would be. Drag a corner to move it.",
  lines: "Tap the picture at the two ends of the line, on the ground. The arrow points in.",
};

function zoneFields(zone) {
  const requires = (item) => tick(`A ${item}`, "require", zone?.require.includes(item), { value: item });
  const rules = h(
    "fieldset",
    { disabled: zone?.ignore },
    h(
      "div.pair",
      null,
      field("Loitering after (s)", numberInput("loiter_s", zone?.loiter_s, { min: 1, placeholder: "never" })),
      field("Crowded above", numberInput("max_people", zone?.max_people, { step: 1, placeholder: "never" })),
    ),
    h(
      "div.field",
      null,
      h("span", null, "Everyone must wear"),
      h("div.pair", null, requires("helmet"), requires("vest")),
    ),
  );
  const onchange = ({ target }) => (rules.disabled = target.checked);
  return [rules, tick("Ignore everyone here instead (a pavement, a poster)", "ignore", zone?.ignore, { onchange })];
}

function readZone(data, polygon) {
  const number = (name) => numberOrNull(data.get(name) ?? "");
  const rules = { loiter_s: number("loiter_s"), max_people: number("max_people"), require: data.getAll("require") };
  return { polygon, ignore: data.has("ignore"), ...rules };
}

/** Put `shape` in place of `original`. The list is read afresh, to keep what others have drawn meanwhile. */
async function save(name, kind, original, shape) {
  const what = original?.name ?? "this camera";
  await amend(streamPath(name), what, ({ [kind]: shapes }) => {
    const place = original ? shapes.findIndex((each) => each.id === original.id) : shapes.length;
    if (original && !isSame(shapes[place], original)) throw stale(what);
    shapes.splice(place, 1, ...(shape ? [{ ...original, ...shape }] : []));
    return { [kind]: shapes };
  });
  await refresh();
}

/** `kind` is "zones" or "lines". `done` is called once it is saved, deleted or abandoned. */
export function editor(viewer, kind, original, done) {
  const [sketch, isZone] = [new Sketch(viewer, kind, original), kind === "zones"];
  const [noun, example] = isZone ? ["zone", "Under the crane"] : ["line", "Main gate"];
  const [schedule, readSchedule] = scheduleField(original?.schedule ?? []);
  const finish = () => (sketch.close(), done());

  async function submit(data) {
    if (!sketch.isComplete) throw new Error(`Mark ${isZone ? "at least three corners" : "both ends"} on the picture.`);
    const place = isZone ? readZone(data, sketch.points) : { points: sketch.points };
    await save(viewer.name, kind, original, { name: data.get("name"), schedule: readSchedule(), ...place });
    toast(`Saved ${data.get("name")}.`);
    finish();
  }

  function remove() {
    const perform = () => save(viewer.name, kind, original, null).then(finish);
    confirmThen(`Delete ${original.name}?`, `The ${noun} will raise no more events.`, "Delete", perform);
  }

  const tools = [
    button("", () => sketch.undo(), "Undo point"),
    !isZone && button("", () => sketch.flip(), "Swap in and out"),
  ];
  const name = field("Name", input("name", original?.name, { required: true, maxlength: 64, placeholder: example }));
  const fields = [
    h("p.muted", null, HELP[kind]),
    h("div.actions", null, tools),
    name,
    isZone && zoneFields(original),
    schedule,
  ];
  const others = [button("", finish, "Cancel"), original && button(".danger", remove, "Delete")];
  return panel(`${original ? "Edit" : "New"} ${noun}`, null, form({ fields, action: "Save", submit, others }));
}
