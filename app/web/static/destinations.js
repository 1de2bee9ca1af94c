// Where alerts go.

import { every, get, request, saveFields } from "./api.js";
import { button, chip, dialog, h, icon, panel, showChanged, toast } from "./dom.js";
import { capital, EVENTS } from "./format.js";
import { asName, confirmThen, field, form, input, tick } from "./forms.js";

const PATH = "/v1/destinations";
const TYPES = Object.entries(EVENTS).filter(([type]) => type !== "test");

function fieldsOf(old) {
  const wants = (type) => !old?.types.length || old.types.includes(type);
  const password = input("password", null, {
    type: "password",
    autocomplete: "new-password",
    placeholder: old && "unchanged",
  });
  return [
    !old && field("Name", input("name", null, { required: true, maxlength: 64, placeholder: "site-office" })),
    field(
      "Address",
      input("url", old?.url, { required: true, placeholder: "mqtt://192.168.1.5" }),
      "http:// or https:// for a webhook; mqtt:// or mqtts:// for a broker, which Home Assistant then discovers.",
    ),
    h("div.pair", null, field("User", input("username", old?.username)), field("Password", password)),
    h(
      "div.field",
      null,
      h("span", null, "Send"),
      h(
        "div.pair",
        null,
        TYPES.map(([type, [label]]) => tick(label, "types", wants(type), { value: type })),
      ),
    ),
  ];
}

function read(data) {
  const types = data.getAll("types");
  if (!types.length) throw new Error("Choose at least one kind of event.");
  const login = { username: data.get("username").trim() || null, password: data.get("password") || undefined };
  if (!login.username && !login.password) login.password = null;
  return { url: data.get("url"), types: types.length === TYPES.length ? [] : types, ...login };
}

function showSecret({ name, secret }) {
  const advice = "The receiver can check each alert's signature with this key. It is not shown again.";
  dialog(`Signing key for ${name}`, h("p", null, advice), h("code", null, secret));
}

function edit(old, changed) {
  async function submit(data) {
    const saved = old
      ? await saveFields(`${PATH}/${old.name}`, old.name, old, read(data))
      : await request("POST", PATH, { name: asName(data.get("name")), ...read(data) });
    box.close();
    if (!old && saved.url.startsWith("http")) showSecret(saved);
    changed();
  }

  function remove() {
    box.close();
    const perform = () => request("DELETE", `${PATH}/${old.name}`).then(changed);
    confirmThen(`Remove ${old.name}?`, "Alerts that are still waiting for it will not be sent.", "Remove", perform);
  }

  const others = old && button(".danger", remove, "Remove");
  const box = dialog(old?.name ?? "Add a destination", form({ fields: fieldsOf(old), action: "Save", submit, others }));
}

function row(destination, changed) {
  const { name, url, error, waiting } = destination;
  const status = error || waiting ? chip(error ? "bad" : "warn", `${waiting} waiting`) : chip("ok", "Up to date");
  const test = () =>
    request("POST", `${PATH}/${name}/test`).then(
      () => toast("A test is on its way."),
      (e) => toast(e.message, "bad"),
    );
  const words = h(
    "span.words",
    null,
    h("b", null, name),
    h("small", null, url),
    error && h("small.bad", null, capital(error)),
  );
  return h(
    "li",
    null,
    words,
    status,
    button(".quiet", test, "Test"),
    button(".quiet", () => edit(destination, changed), "Edit"),
  );
}

export function destinationsPanel(signal) {
  const list = h("ul.rows");
  const advice = "Alerts wait on the disk, through power cuts and a lost uplink, until the other end takes them.";

  async function update() {
    const { destinations } = await get(PATH);
    showChanged(list, destinations, () => destinations.map((destination) => row(destination, update)));
  }

  every(2000, signal, update);
  return panel(
    "Where alerts go",
    button("", () => edit(null, update), icon("plus"), "Add"),
    h("p.muted", null, advice),
    list,
  );
}
