// Where alerts go.

import { get, request, saveFields } from "./api.js";
import { capital, EVENTS } from "./format.js";
import { asName, confirmThen, Field, Form, Group, Tick } from "./forms.js";
import { Button, chip, complain, icon, openDialog, Panel, Row, showSecret, toast } from "./parts.js";
import { Refusal } from "./refusals.js";
import { html, usePolled } from "./view.js";

const PATH = "/v1/destinations";
const LIST_MS = 2000;
const TYPES = Object.entries(EVENTS).filter(([type]) => type !== "test");

function read(data) {
  const types = data.getAll("types");
  if (!types.length) throw new Refusal("Choose at least one kind of event.", { field: "types" });
  const login = { username: data.get("username").trim() || null, password: data.get("password") || undefined };
  if (!login.username && !login.password) login.password = null;
  return { url: data.get("url"), types: types.length === TYPES.length ? [] : types, ...login };
}

function DestinationForm({ old, changed, close }) {
  async function submit(data) {
    const saved = old
      ? await saveFields(`${PATH}/${old.name}`, old.name, old, read(data))
      : await request("POST", PATH, { name: asName(data.get("name")), ...read(data) });
    close();
    const advice = "The receiver can check each alert's signature with this key.";
    if (!old && saved.url.startsWith("http")) showSecret(`Signing key for ${saved.name}`, advice, saved.secret);
    changed();
  }

  function remove() {
    const perform = () => request("DELETE", `${PATH}/${old.name}`).then(close).then(changed);
    confirmThen(`Remove ${old.name}?`, "Alerts that are still waiting for it will not be sent.", "Remove", perform);
  }

  const wants = (type) => !old?.types.length || old.types.includes(type);
  const hint =
    "http:// or https:// for a webhook; mqtt:// or mqtts:// for a broker, which Home Assistant then discovers.";
  return html`<${Form} action="Save" submit=${submit} others=${old && html`<${Button} kind="danger" onClick=${remove}>Remove<//>`}>
    ${!old && html`<${Field} label="Name" name="name" required maxlength="64" placeholder="site-office" />`}
    <${Field} label="Address" name="url" value=${old?.url} required placeholder="mqtt://192.168.1.5" hint=${hint} />
    <div class="pair">
      <${Field} label="User" name="username" value=${old?.username} />
      <${Field} label="Password" name="password" type="password" autocomplete="new-password" placeholder=${old && "unchanged"} />
    </div>
    <${Group} label="Send" names=${["types"]}>
      <div class="ticks">${TYPES.map(([type, [label]]) => html`<${Tick} label=${label} name="types" value=${type} on=${wants(type)} />`)}</div>
    <//>
  <//>`;
}

function edit(old, changed) {
  openDialog(old?.name ?? "Add a destination", (close) => html`<${DestinationForm} ...${{ old, changed, close }} />`);
}

function DestinationRow({ destination, changed }) {
  const { name, url, error, waiting } = destination;
  const test = () => request("POST", `${PATH}/${name}/test`).then(() => toast("A test is on its way."), complain);
  return html`<${Row} title=${name} facts=${url} problem=${error && capital(error)}>
    ${error || waiting ? chip(error ? "bad" : "warn", `${waiting} waiting`) : chip("ok", "Up to date")}
    <${Button} kind="quiet" aria-label="Test ${name}" onClick=${test}>Test<//>
    <${Button} kind="quiet" aria-label="Edit ${name}" onClick=${() => edit(destination, changed)}>Edit<//>
  <//>`;
}

export function DestinationsPanel() {
  const [list, changed] = usePolled(() => get(PATH), LIST_MS);
  const row = (destination) => html`<${DestinationRow} key=${destination.name} ...${{ destination, changed }} />`;
  return html`<${Panel} title="Where alerts go" tools=${html`<${Button} onClick=${() => edit(null, changed)}>${icon("plus")}Add<//>`}>
    <p class="muted">Alerts wait on the disk, through power cuts and a lost uplink, until the other end takes them.</p>
    <ul class="rows">${list?.destinations.map(row)}</ul>
  <//>`;
}
