// One camera: its picture, its rules and its day.

import { request, streamPath } from "./api.js";
import { DayPanel } from "./chart.js";
import { Editor } from "./editor.js";
import { LatestEvents } from "./feed.js";
import { statusOf } from "./format.js";
import { confirmThen, Tick } from "./forms.js";
import { STAGES } from "./paint.js";
import { Button, chip, dotted, Heading, Panel, Swatch } from "./parts.js";
import { Rules } from "./rules.js";
import { SketchTools, useSketch } from "./sketch.js";
import { editSource } from "./source.js";
import { isAdmin, refresh, streamNamed, titleOf } from "./state.js";
import { html, useState } from "./view.js";
import { Viewer } from "./viewer.js";

function SearchLegend() {
  const stages = STAGES.slice(0, 5).map(
    (colour, index) => html`<${Swatch} kind="round" colour=${colour}>${index + 1}<//>`,
  );
  return html`<div class="legend">Particles by stage${stages}<${Swatch} kind="ring">Posterior, 3σ<//></div>`;
}

function Picture({ stream, sketch }) {
  const [search, setSearch] = useState(false);
  const rate = stream.state === "live" && `${stream.measured_fps.toFixed(1)} frames a second`;
  const caption = html`
    <small class="source">${dotted(stream.source, rate)}</small>
    ${search && html`<${SearchLegend} />`}
    <${Tick} label="Show the search" checked=${search} onChange=${() => setSearch(!search)} />
  `;
  return html`<section class="camera large">
    <${Viewer} fps=${10} ...${{ stream, search, sketch }} />
    <footer class="caption">${sketch.draft ? html`<${SketchTools} sketch=${sketch} />` : caption}</footer>
  </section>`;
}

function Trial({ name }) {
  const consequence = "Its events will be recorded and counted, and its alerts sent to every destination.";
  const perform = () => request("PATCH", streamPath(name), { trial: false }).then(refresh);
  const promote = () => confirmThen("Treat it as a camera?", consequence, "Record and alert", perform);
  return html`<${Panel} title="A trial">
    <p class="muted">It shows who is in view and in each zone. It records nothing, and alerts nobody.</p>
    ${isAdmin() && html`<div class="actions"><${Button} onClick=${promote}>Treat it as a camera<//></div>`}
  <//>`;
}

export function CameraPage({ argument: name, query }) {
  const [stream, sketch] = [streamNamed(name), useSketch()];
  if (!stream) return html`<div class="empty large"><h2>No such camera</h2><a href="#/live">See all</a></div>`;

  function edit(kind, shape) {
    sketch.open(kind, shape);
    scrollTo(0, 0);
  }

  return html`
    <${Heading} title=${titleOf(name)}>
      <span class="status">${chip(...statusOf(stream))}</span>
      ${isAdmin() && html`<${Button} onClick=${() => editSource(stream)}>Camera settings<//>`}
    <//>
    <div class="split woven">
      <div class="stack">
        <${Picture} ...${{ stream, sketch }} />
        ${!stream.trial && html`<${DayPanel} stream=${stream} asked=${query.day} />`}
      </div>
      <div class="stack">
        ${sketch.draft ? html`<${Editor} ...${{ stream, sketch }} />` : html`<${Rules} ...${{ stream, edit }} />`}
        ${stream.trial ? html`<${Trial} name=${name} />` : html`<${LatestEvents} stream=${name} size=${6} />`}
      </div>
    </div>
  `;
}
