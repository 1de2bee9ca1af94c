// The small parts that every page is made of, and the dialogs and toasts that lie over them.

import { state, update } from "./state.js";
import { html, useLayoutEffect, useRef } from "./view.js";

const TOAST_MS = 5000;
const LOGO = new URL("icon.svg", import.meta.url).href;
const ICONS = {
  live: "M3 7h12v10H3zM15 11l6-3.5v9L15 13",
  incidents: "M6 16v-5a6 6 0 0 1 12 0v5l2 2H4zM10 21h4",
  events: "M8 6h12M8 12h12M8 18h12M4 6h.01M4 12h.01M4 18h.01",
  report: "M6 3h9l4 4v14H6zM9.5 17v-3M12.5 17v-7M15.5 17v-5",
  try: "M4 5h16v14H4zM4 16l5-5 4 4 3-2 4 3M15.5 9h.01",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M15 5v4M9 15v4",
  zone: "M5 8l9-4 6 8-4 8-11-3z",
  line: "M5 19L19 5M9 9l6 6M15 11v4h-4",
  shield: "M12 3l7 3v6c0 4-3 7.5-7 9-4-1.5-7-5-7-9V6z",
  plus: "M12 5v14M5 12h14",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  earlier: "M14 6l-6 6 6 6",
  later: "M10 6l6 6-6 6",
  close: "M6 6l12 12M18 6L6 18",
};

export const icon = (name) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;

export const chip = (tone, text) => html`<span class="chip ${tone}">${text}</span>`;

export const dotted = (...facts) => facts.flat().filter(Boolean).join(" · ");

export const Button = ({ kind, children, ...rest }) =>
  html`<button type="button" class=${kind} ...${rest}>${children}</button>`;

export const Brand = ({ name }) =>
  html`<a class="brand" href="#/live"><img src=${LOGO} alt="" /><span>${name ?? "mspw"}</span></a>`;

export const Heading = ({ title, children }) => html`<header class="heading"><h1>${title}</h1>${children}</header>`;

export function Panel({ title, tools, kind, children }) {
  return html`<section class="panel ${kind ?? ""}"><header><h2>${title}</h2>${tools}</header>${children}</section>`;
}

/** One entry of a `ul.rows`. The children, such as a count and buttons, drop under the words where room is short. */
export function Row({ symbol, title, facts, problem, children }) {
  return html`<li>
    ${symbol && icon(symbol)}
    <span class="words">
      <b>${title}</b><small>${facts}</small>${problem && html`<small class="bad">${problem}</small>`}
    </span>
    <span class="tail">${children}</span>
  </li>`;
}

export function Swatch({ kind, colour, children }) {
  return html`<span><i class="swatch ${kind}" style=${{ background: colour }} />${children}</span>`;
}

export function toast(text, tone = "ok") {
  const shown = { text, tone };
  update({ toast: shown });
  setTimeout(() => state.toast === shown && update({ toast: null }), TOAST_MS);
}

export const complain = (error) => toast(error.message, "bad");

/** `content(close)` gives the dialog's body, and is called again whenever the state changes. */
export function openDialog(title, content, kind) {
  const close = () => update({ dialogs: state.dialogs.filter((each) => each !== opened) });
  const opened = { title, content, kind, close };
  update({ dialogs: [...state.dialogs, opened] });
}

function Dialog({ title, content, kind, close }) {
  const element = useRef(null);
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog.showModal();
    dialog.querySelector("input:not([disabled])")?.focus();
    return () => dialog.close(); // hands the focus back
  }, []);
  const closer = html`<${Button} kind="quiet" aria-label="Close" onClick=${close}>${icon("close")}<//>`;
  return html`<dialog ref=${element} class=${kind} aria-label=${title} onClose=${close}>
    <${Panel} title=${title} tools=${closer}>${content(close)}<//>
  </dialog>`;
}

export function Overlays() {
  const { dialogs, toast } = state;
  return html`
    ${dialogs.map((dialog) => html`<${Dialog} key=${dialog} ...${dialog} />`)}
    ${toast && html`<div class="toast ${toast.tone}" role="status">${toast.text}</div>`}
  `;
}

export function showSecret(title, advice, secret) {
  openDialog(title, () => html`<p>${advice} It is not shown again.</p><code>${secret}</code>`);
}
