// Forms that show the service's refusals in place.

import { button, dialog, h } from "./dom.js";

export function input(name, value, properties) {
  return h("input", { name, value, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...properties });
}

export function numberInput(name, value, properties) {
  return input(name, value, { type: "number", min: 0, step: "any", inputmode: "decimal", ...properties });
}

export function numberOrNull(text) {
  return text === "" ? null : Number(text);
}

export function field(label, control, hint) {
  return h("div.field", null, h("label", null, h("span", null, label), control), hint && h("small", null, hint));
}

export function tick(label, name, checked, properties) {
  return h("label.tick", null, h("input", { type: "checkbox", name, checked, ...properties }), h("span", null, label));
}

/** `options` are [value, label] pairs. */
export function select(label, options, chosen) {
  const items = options.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  return h("select", { "aria-label": label }, items);
}

/** `submit` gets the FormData. What it throws is shown above the buttons. */
export function form({ fields, action, submit, others = [] }) {
  const problem = h("p.problem", { role: "alert" });
  const send = h("button.primary", { type: "submit" }, action);
  async function onsubmit(event) {
    event.preventDefault();
    [send.disabled, problem.textContent] = [true, ""];
    try {
      await submit(new FormData(event.target));
    } catch (error) {
      problem.textContent = error.message;
    }
    send.disabled = false;
  }
  return h("form", { onsubmit }, fields, problem, h("div.actions", null, send, others));
}

export function confirmThen(title, consequence, action, perform) {
  const cancel = button("", () => box.close(), "Cancel");
  const submit = () => perform().then(() => box.close());
  const box = dialog(title, form({ fields: h("p", null, consequence), action, submit, others: cancel }));
}

/** "North gate" as the service would have it named. Letters that it cannot take are left for it to explain. */
export function asName(text) {
  return text.trim().normalize("NFD").replace(/\p{M}/gu, "").replace(/\s+/g, "-");
}
