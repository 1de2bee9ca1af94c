// Building pages. Text only ever enters as text nodes, so nothing that a user typed can become markup.

const ICONS = {
  live: "M3 7h12v10H3zM15 11l6-3.5v9L15 13",
  events: "M6 16v-5a6 6 0 0 1 12 0v5l2 2H4zM10 21h4",
  try: "M4 5h16v14H4zM4 16l5-5 4 4 3-2 4 3M15.5 9h.01",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M15 5v4M9 15v4",
  zone: "M5 8l9-4 6 8-4 8-11-3z",
  line: "M5 19L19 5M9 9l6 6M15 11v4h-4",
  person: "M12 4a3 3 0 1 0 0 6 3 3 0 0 0 0-6M6 20v-2a6 5 0 0 1 12 0v2",
  plus: "M12 5v14M5 12h14",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
};

function fill(element, properties, children) {
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return show(element, children);
}

/** Replace an element's children. Lists are flattened, and null and false are left out. */
export function show(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** `show`, unless `data` is what it was: redrawing would steal the focus and swallow a click. */
export function showChanged(element, data, render) {
  const key = JSON.stringify(data);
  if (element.shown !== key) show(element, render());
  element.shown = key;
}

/** h("a.button.quiet", {href}, "Text") */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = fill(document.createElement(tag), properties, children);
  element.classList.add(...classes);
  return element;
}

export function svg(tag, properties, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

export function icon(name) {
  return svg("svg", { viewBox: "0 0 24 24", class: "icon", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
}

export function button(kind, onclick, ...children) {
  return h(`button${kind}`, { type: "button", onclick }, children);
}

export function chip(tone, ...children) {
  return h(`span.chip.${tone}`, null, children);
}

export function panel(title, tools, ...children) {
  return h("section.panel", null, h("header", null, h("h2", null, title), tools), children);
}

export function heading(title, ...tools) {
  return h("header.heading", null, h("h1", null, title), tools);
}

export function toast(text, tone = "ok") {
  const element = h(`div.toast.${tone}`, { role: "status" }, text);
  document.querySelector(".toast")?.remove();
  document.body.append(element);
  setTimeout(() => element.remove(), 5000);
}

/** A modal dialog that is gone once closed. */
export function dialog(title, ...children) {
  const close = h("button.quiet", { type: "button", "aria-label": "Close", onclick: () => element.close() }, "✕");
  const element = h("dialog", { onclose: () => element.remove() }, panel(title, close, children));
  document.body.append(element);
  element.showModal();
  element.querySelector("input:not([disabled])")?.focus();
  return element;
}
