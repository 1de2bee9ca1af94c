// The first page: the whole site at a glance.

import { every } from "./api.js";
import { button, chip, h, heading, icon, panel, show, showChanged } from "./dom.js";
import { feed } from "./feed.js";
import { duration, statusOf } from "./format.js";
import { coverage, readHistory } from "./history.js";
import { editSource } from "./source.js";
import { isAdmin, state, streamNamed, watch } from "./state.js";
import { Viewer } from "./viewer.js";

const HISTORY_MS = 10000;
const PICTURES_A_SECOND = 16; // shared between the cameras

const sum = (values) => values.reduce((total, value) => total + value, 0);

function figure(label, value, note, tone = "plain") {
  return h(`div.figure.${tone}`, null, h("small", null, label), h("b", null, value), h("span", null, note));
}

function figures(histories) {
  const { streams } = state;
  const watching = streams.filter((stream) => stream.people !== null);
  const blind = streams.length - watching.length;
  const counted = histories.filter((history) => history.lines.length);
  const lines = counted.flatMap((history) => history.lines);
  const gap = Math.max(0, ...counted.map((history) => history.unwatched_s));
  const gapNote = gap >= 1 ? `${duration(gap)} not watched` : "watched throughout";
  const crossed = (label, way) =>
    lines.length ? figure(label, sum(lines.map((line) => line[way])), gapNote) : figure(label, "–", "no line is drawn");
  const people = watching.length ? sum(watching.map((stream) => stream.people)) + (blind ? "+" : "") : "–";
  return [
    figure("People in view", people, blind ? `unknown on ${blind} of ${streams.length} cameras` : "right now"),
    figure(
      "Cameras watching",
      `${watching.length} / ${streams.length}`,
      blind ? `${blind} not watching` : "every one",
      blind ? "bad" : "ok",
    ),
    crossed("In today", "in"),
    crossed("Out today", "out"),
  ];
}

function card(name, signal, onHistory) {
  const fps = Math.min(Math.max(PICTURES_A_SECOND / state.streams.length, 1), 8);
  const [viewer, status, day] = [new Viewer(name, signal, { fps, maxWidth: 800 }), h("span"), h("div")];
  watch(signal, () => streamNamed(name) && show(status, chip(...statusOf(streamNamed(name)))));
  every(HISTORY_MS, signal, async () => {
    const history = await readHistory(name);
    show(day, coverage(history));
    onHistory(history);
  });
  const caption = h("footer", null, h("header", null, h("h2", null, name), status), day);
  return h("a.camera", { href: `#/camera/${name}` }, viewer.element, caption);
}

function welcome() {
  const advice = isAdmin() ? "Add a camera by its address, or " : "An admin can add one. You can ";
  const link = h("a", { href: "#/try" }, isAdmin() ? "try a photo or a video" : "try a photo");
  return h("div.empty.large", null, icon("live"), h("h2", null, "No cameras yet"), h("p", null, advice, link, "."));
}

export function livePage(signal) {
  const [summary, grid] = [h("div.figures"), h("div.grid")];
  let [cards, histories] = [new AbortController(), new Map()];
  const summarise = () => show(summary, state.streams.length > 0 && figures([...histories.values()]));

  function layOut(names) {
    cards.abort();
    [cards, histories] = [new AbortController(), new Map()];
    const keep = (name, kept) => (history) => (kept.set(name, history), summarise());
    return names.length ? names.map((name) => card(name, cards.signal, keep(name, histories))) : welcome();
  }

  watch(signal, () => {
    const names = state.streams.map((stream) => stream.name);
    showChanged(grid, names, () => layOut(names));
    summarise();
  });
  signal.addEventListener("abort", () => cards.abort());
  const add = isAdmin() && button(".primary", () => editSource(), icon("plus"), "Add camera");
  const latest = panel("Latest events", h("a", { href: "#/events" }, "See all"), feed({}, signal, { size: 10 }));
  return [heading("Live", add), h("div.split", null, h("div.stack", null, summary, grid), latest)];
}
