// Where alerts go, and whether they arrive.

import { address, get, request } from "./api.js";
import { DestinationForm, PATH } from "./destination.js";
import { scopeText } from "./disarm.js";
import { capital, when } from "./format.js";
import { confirmThen } from "./forms.js";
import { Button, chip, complain, dotted, icon, openDialog, Panel, Row, toast } from "./parts.js";
import { html, usePolled } from "./view.js";

const LIST_MS = 2000;
const STATUSES = {
  untested: ["plain", "Untested"],
  ok: ["ok", "Up to date"],
  waiting: ["warn", "Sending"],
  failing: ["bad", "Failing"],
  gone: ["bad", "Gone"],
};

function edit(old, changed) {
  openDialog(old?.name ?? "Add a destination", (close) => html`<${DestinationForm} ...${{ old, changed, close }} />`);
}

function skip({ name, waiting }, changed) {
  const perform = () => request("POST", address(`${PATH}/${name}/skip`, { all: true })).then(changed);
  confirmThen(
    `Give up ${waiting} waiting?`,
    `They will not be sent to ${name}. The events stay in the record.`,
    "Give up",
    perform,
  );
}

function DestinationRow({ destination, changed }) {
  const { name, url, status, error, warning, waiting, delivered, streams, zones } = destination;
  const only = streams.length + zones.length > 0 && `only ${scopeText(destination)}`;
  const weekly = destination.weekly_report && `${destination.alerts ? "also" : "only"} Monday's report`;
  const progress = [waiting && `${waiting} waiting`, delivered && `last delivered ${when(delivered)}`];
  const facts = dotted(url, only, weekly, progress);
  const test = () =>
    request("POST", `${PATH}/${name}/test`)
      .then(() => toast("A test is on its way."), complain)
      .then(changed);
  const action = (text, onClick) =>
    html`<${Button} kind="quiet" aria-label="${text} ${name}" onClick=${onClick}>${text}<//>`;
  return html`
    <${Row} title=${name} facts=${facts} problem=${capital(error ?? warning ?? "")}>
      ${chip(...STATUSES[status])}
      ${error && waiting > 0 && action("Skip", () => skip(destination, changed))}
      ${action("Test", test)}
      ${action("Edit", () => edit(destination, changed))}
    <//>
  `;
}

export function DestinationsPanel() {
  const [list, changed] = usePolled(() => get(PATH), LIST_MS);
  const row = (destination) => html`<${DestinationRow} key=${destination.name} ...${{ destination, changed }} />`;
  const add = html`<${Button} kind="primary" onClick=${() => edit(null, changed)}>${icon("plus")}Add<//>`;
  const caution = html`<p class="caution">Nobody is alerted yet. Add a phone, and test it.</p>`;
  return html`
    <${Panel} title="Where alerts go" tools=${add}>
      <p class="muted">People get one message for each incident. Alerts wait on the disk until they are taken.</p>
      ${list?.destinations.every(({ alerts }) => !alerts) && caution}
      <ul class="rows">${list?.destinations.map(row)}</ul>
    <//>
  `;
}
