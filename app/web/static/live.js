// The first page: the whole site at a glance.

import { LatestEvents } from "./feed.js";
import { duration, statusOf, today } from "./format.js";
import { Coverage, crossings, HISTORY_MS, isUnknown, readHistory, sum } from "./history.js";
import { OpenIncidents } from "./incidents.js";
import { seeksPeople } from "./models.js";
import { Button, chip, Heading, icon } from "./parts.js";
import { SetUp } from "./site.js";
import { editSource } from "./source.js";
import { isAdmin, siteCameras, state, titleOf } from "./state.js";
import { html, usePolled } from "./view.js";
import { Viewer } from "./viewer.js";

const PICTURES_A_SECOND = 16; // shared between the cameras

function figure(label, value, note, tone = "plain") {
  return html`<div class="figure ${tone}"><small>${label}</small><b>${value}</b><span>${note}</span></div>`;
}

function peopleFigure() {
  const counting = siteCameras().filter(seeksPeople);
  const known = counting.filter((stream) => stream.people !== null);
  const unknown = counting.length - known.length;
  const people = known.length ? sum(known.map((stream) => stream.people)) + (unknown ? "+" : "") : "–";
  const note = !counting.length
    ? "no camera looks for them"
    : unknown
      ? `unknown on ${unknown} of ${counting.length} cameras`
      : "right now";
  return figure("People in view", people, note);
}

function watchingFigure() {
  const [all, blind] = [siteCameras().length, siteCameras().filter((stream) => !stream.watching).length];
  if (!state.isCurrent) return figure("Cameras watching", "–", "unknown");
  if (!all) return figure("Cameras watching", "0", "a trial does not count");
  return figure(
    "Cameras watching",
    `${all - blind} / ${all}`,
    blind ? `${blind} not watching` : "every one",
    blind ? "bad" : "ok",
  );
}

function crossingsFigure(label, way, histories) {
  const linesOf = (name) => histories?.get(name)?.lines.filter(({ labels }) => labels.person) ?? [];
  const hasLine = ({ name, lines }) => lines.some(({ labels }) => labels.includes("person")) || linesOf(name).length;
  const drawn = siteCameras().filter(hasLine);
  if (!drawn.length) return figure(label, "–", "no line counts people");
  const known = drawn.filter((stream) => histories?.get(stream.name) && !isUnknown(stream, histories.get(stream.name)));
  if (!known.length || !state.isCurrent) return figure(label, "–", "unknown");
  const gap = Math.max(0, ...drawn.map(({ name }) => histories.get(name)?.unwatched_s ?? 0));
  const total = sum(known.map(({ name }) => crossings(linesOf(name), way)));
  return figure(
    label,
    total + (known.length < drawn.length ? "+" : ""),
    gap >= 1 ? `${duration(gap)} not watched` : "over every line",
  );
}

function Card({ stream, history }) {
  const fps = Math.min(Math.max(PICTURES_A_SECOND / state.streams.length, 1), 8);
  return html`<a class="camera" href="#/camera/${stream.name}">
    <${Viewer} ...${{ stream, fps }} />
    <footer><header><h2>${titleOf(stream.name)}</h2>${chip(...statusOf(stream))}</header>
    <${Coverage} ...${{ stream, history }} /></footer>
  </a>`;
}

function Cameras() {
  const names = siteCameras().map(({ name }) => name);
  const read = async () =>
    new Map(await Promise.all(names.map(async (name) => [name, await readHistory(name, today())])));
  const [histories] = usePolled(read, HISTORY_MS, names);
  const card = (stream) => html`<${Card} key=${stream.name} stream=${stream} history=${histories?.get(stream.name)} />`;
  return html`
    <div class="figures">
      ${peopleFigure()}${watchingFigure()}${crossingsFigure("In today", "in", histories)}
      ${crossingsFigure("Out today", "out", histories)}
    </div>
    <div class="grid">${state.streams.map(card)}</div>
  `;
}

function Welcome() {
  const [advice, link] = isAdmin()
    ? ["Add a camera, or ", "try a photo or a video"]
    : ["An admin can add one. You can ", "try a photo"];
  return html`
    <div class="empty large">${icon("live")}<h2>No cameras yet</h2><p>${advice}<a href="#/try">${link}</a>.</p></div>
  `;
}

export function LivePage() {
  return html`
    <${Heading} title="Live">
      ${isAdmin() && html`<${Button} kind="primary" onClick=${() => editSource()}>${icon("plus")}Add camera<//>`}
    <//>
    <div class="split">
      <div class="stack">
        <${OpenIncidents} />
        ${isAdmin() && !state.site.time_zone && html`<${SetUp} />`}
        <${state.streams.length ? Cameras : Welcome} />
      </div>
      <${LatestEvents} size=${10} />
    </div>
  `;
}
