// One camera: its picture, its rules and its day.

import { every, get, streamPath } from "./api.js";
import { button, chip, h, heading, panel, show, showChanged, toast } from "./dom.js";
import { editor } from "./editor.js";
import { feed } from "./feed.js";
import { capital, gapText, statusOf, today, when } from "./format.js";
import { input, tick } from "./forms.js";
import { chart, readHistory } from "./history.js";
import { STAGES } from "./paint.js";
import { ruleList } from "./rules.js";
import { editSource } from "./source.js";
import { isAdmin, state, streamNamed, watch } from "./state.js";
import { Viewer } from "./viewer.js";

const COUNTS_MS = 1000;
const HISTORY_MS = 10000;

function key(kind, text, colour = "") {
  const swatch = h(`i.swatch.${kind}`);
  swatch.style.background = colour;
  return h("span", null, swatch, text);
}

function searchToggle(viewer) {
  const stages = STAGES.slice(0, 5).map((colour, index) => key("round", index + 1, colour));
  const legend = h("div.legend", { hidden: true }, "Particles by stage", stages, key("ring", "Posterior, 3σ"));
  const onchange = ({ target }) => ([viewer.search, legend.hidden] = [target.checked, !target.checked]);
  return [legend, tick("Show the search", "search", false, { onchange })];
}

function dayPanel(name, signal) {
  const [plot, facts] = [h("div"), h("p.muted")];
  const day = input("day", today(), { type: "date", max: today(), "aria-label": "Day" });
  let follows = true;

  async function update() {
    day.max = today();
    if (follows) day.value = today();
    const asked = day.value;
    const history = await readHistory(name, asked);
    if (asked !== day.value) return;
    const title = (line) => (line.retired ? `${line.name} (until ${when(line.retired)})` : line.name);
    const lines = history.lines.map((line) => `${title(line)}: ${line.in} in, ${line.out} out`);
    show(plot, chart(history, Math.max(plot.clientWidth, 280)));
    show(facts, [...lines, capital(gapText(history.unwatched_s))].join(" · "));
  }

  day.addEventListener("change", () => {
    follows = !day.value || day.value >= today();
    update().catch((error) => toast(error.message, "bad"));
  });
  every(HISTORY_MS, signal, update);
  const legend = h("div.legend", null, key("mean", "Average"), key("peak", "Most"), key("gap", "Not watched"));
  return panel("People over the day", day, plot, h("div.caption", null, facts, legend));
}

function rulesPanel(viewer, signal) {
  const [slot, list] = [h("div"), h("div.stack")];
  const showList = () => show(slot, panel("Zones and lines", null, list));
  let counts = null;

  function edit(kind, shape) {
    show(slot, editor(viewer, kind, shape, showList));
    scrollTo(0, 0);
  }

  function update() {
    const [stream, known] = [streamNamed(viewer.name), state.reachable ? counts : null];
    if (stream) showChanged(list, [stream.zones, stream.lines, known], () => ruleList(stream, known, edit));
  }

  watch(signal, update);
  every(COUNTS_MS, signal, async () => {
    counts = await get(`${streamPath(viewer.name)}/counts`).catch(() => null);
    update();
  });
  return showList();
}

export function cameraPage(signal, name) {
  if (!streamNamed(name))
    return h("div.empty.large", null, h("h2", null, "No such camera"), h("a", { href: "#/live" }, "See all"));
  const viewer = new Viewer(name, signal, { fps: 10, maxWidth: 1280 });
  const [status, source] = [h("span.status"), h("small.source")];
  watch(signal, () => {
    const stream = streamNamed(name);
    if (!stream) return void (location.hash = "#/live");
    show(status, chip(...statusOf(stream)));
    show(source, stream.source, stream.state === "live" && ` · ${stream.measured_fps.toFixed(1)} frames a second`);
  });
  const change = isAdmin() && button("", () => editSource(streamNamed(name)), "Camera settings");
  const picture = h("section.camera", null, viewer.element, h("footer.caption", null, source, searchToggle(viewer)));
  const all = h("a", { href: `#/events/${name}` }, "See all");
  const latest = panel("Latest events", all, feed({ stream: name }, signal, { size: 6 }));
  const [left, right] = [
    [picture, dayPanel(name, signal)],
    [rulesPanel(viewer, signal), latest],
  ];
  return [
    heading(name, status, change),
    h("div.split.woven", null, h("div.stack", null, left), h("div.stack", null, right)),
  ];
}
