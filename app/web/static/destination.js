// The form for one place that alerts go to.

import { request, saveFields } from "./api.js";
import { scopeText, shapesOf } from "./disarm.js";
import { EVENTS } from "./format.js";
import { asName, confirmThen, Field, Form, Group, Tick } from "./forms.js";
import { Button, showSecret } from "./parts.js";
import { Refusal } from "./refusals.js";
import { siteCameras, titleOf } from "./state.js";
import { html, useState } from "./view.js";

export const PATH = "/v1/destinations";
const TYPES = Object.entries(EVENTS).filter(([type]) => type !== "test");

/** Its name, an example of its address, and where to get one. The service tells the kind from the address alone. */
const SERVICES = {
  ntfy: [
    "A phone, with the ntfy app",
    "https://ntfy.sh/a-long-secret-topic",
    "Subscribe to the same topic in the app. Whoever knows its name can read it.",
  ],
  chat: [
    "Slack, Teams or Discord",
    "https://hooks.slack.com/services/…",
    "Paste the webhook address that it gives you.",
  ],
  telegram: ["Telegram", "tgram://BOT-TOKEN/CHAT-ID", "BotFather gives the bot's token."],
  email: [
    "Email",
    "mailtos://user:password@example.com?to=guard@example.com",
    "The login is that of the account which sends.",
  ],
  people: ["Another service", "service://…", "Any address that Apprise takes. Secrets in it are shown as ***."],
  webhook: ["A program, by webhook", "https://example.com/alerts", "It gets every event, as signed JSON."],
  mqtt: ["Home Assistant, or MQTT", "mqtt://192.168.1.5", "Home Assistant discovers the cameras through its broker."],
};
const CONTENTS = [
  ["alerts", "Alerts"],
  ["both", "Alerts, and Monday's report"],
  ["report", "Only Monday's report"],
];
const SERVICE_OPTIONS = Object.entries(SERVICES).map(([name, [label]]) => [name, label]);

function readLogin(data, old) {
  if (!data.has("username")) return {};
  const username = data.get("username").trim() || null;
  return {
    username,
    ...((data.get("password") || (old?.username && !username)) && { password: data.get("password") || null }),
  };
}

const isEmail = (url) => /^\s*mailtos?:/i.test(url);

/** An address that is no longer an email's gets its alerts back. */
function readContents(data) {
  if (!data.has("contents")) return { alerts: true, weekly_report: false };
  return { alerts: data.get("contents") !== "report", weekly_report: data.get("contents") !== "alerts" };
}

function ContentsField({ old }) {
  const chosen = !old?.weekly_report ? "alerts" : old.alerts ? "both" : "report";
  const hint = "The report covers the week before. A test carries it too.";
  return html`<${Field} label="What to send" name="contents" value=${chosen} options=${CONTENTS} hint=${hint} />`;
}

function read(data, old) {
  const types = data.getAll("types");
  if (!types.length) throw new Refusal("Choose at least one kind of event.", { field: "types" });
  const scope = { streams: data.getAll("streams"), zones: data.getAll("zones") };
  const filters = { types: types.length === TYPES.length ? [] : types, ...scope };
  return { url: data.get("url"), ...filters, ...readContents(data), ...readLogin(data, old) };
}

/** What is `chosen` stays on offer even if it no longer exists, since dropping it would widen the filter. */
function Filter({ label, name, options, chosen = [] }) {
  const all = [...new Map([...chosen.map((key) => [key, key]), ...options])];
  const tick = ([key, text]) =>
    html`<${Tick} key=${key} label=${text} name=${name} value=${key} on=${chosen.includes(key)} />`;
  return (
    all.length > 0 &&
    html`
      <${Group} label=${label} names=${[name]} hint="With none ticked, all of them.">
        <div class="ticks">${all.map(tick)}</div>
      <//>
    `
  );
}

function Filters({ old }) {
  const cameras = siteCameras().map(({ name }) => [name, titleOf(name)]);
  const zones = siteCameras().flatMap((stream) =>
    shapesOf(stream).map(({ id }) => [id, scopeText({ streams: [stream.name], zones: [id] })]),
  );
  const wants = (type) => !old?.types.length || old.types.includes(type);
  const tick = ([type, [label]]) => html`<${Tick} label=${label} name="types" value=${type} on=${wants(type)} />`;
  return html`
    <details open=${Boolean(old && [...old.types, ...old.streams, ...old.zones].length)}>
      <summary>Send only some alerts</summary>
      <${Filter} label="Cameras" name="streams" options=${cameras} chosen=${old?.streams} />
      <${Filter} label="Zones and lines" name="zones" options=${zones} chosen=${old?.zones} />
      <${Group} label="Kinds" names=${["types"]}><div class="ticks">${TYPES.map(tick)}</div><//>
    </details>
  `;
}

export function DestinationForm({ old, changed, close }) {
  const [service, setService] = useState(old?.kind ?? "ntfy");
  const [url, setUrl] = useState(old?.url ?? "");
  const [, example, hint] = SERVICES[service];

  async function submit(data) {
    const saved = old
      ? await saveFields(`${PATH}/${old.name}`, old.name, old, read(data, old))
      : await request("POST", PATH, { name: asName(data.get("name")), ...read(data) });
    close();
    const advice = "The receiver can check each alert's signature with this key.";
    if (!old && saved.kind === "webhook") showSecret(`Signing key for ${saved.name}`, advice, saved.secret);
    changed();
  }

  function remove() {
    const perform = () => request("DELETE", `${PATH}/${old.name}`).then(close).then(changed);
    confirmThen(`Remove ${old.name}?`, "Alerts that are still waiting for it will not be sent.", "Remove", perform);
  }

  const naming = html`
    <${Field} label="Name" name="name" required maxlength="64" placeholder="night-guard" />
    <${Field} label="Send to" name="service" options=${SERVICE_OPTIONS}
      onChange=${({ target }) => setService(target.value)} />
  `;
  const login = html`
    <div class="pair">
      <${Field} label="User" name="username" value=${old?.username} />
      <${Field} label="Password" name="password" type="password" autocomplete="new-password"
        placeholder=${old && "unchanged"} />
    </div>
  `;
  return html`
    <${Form} action="Save" submit=${submit}
      others=${old && html`<${Button} kind="danger" onClick=${remove}>Remove<//>`}>
      ${!old && naming}
      <${Field} label="Address" name="url" value=${old?.url} required placeholder=${example} hint=${hint}
        onInput=${({ target }) => setUrl(target.value)} />
      ${(url ? isEmail(url) : service === "email") && html`<${ContentsField} old=${old} />`}
      ${["webhook", "mqtt"].includes(service) && login}
      <${Filters} old=${old} />
    <//>
  `;
}
