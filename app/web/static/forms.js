// Forms that show each refusal beside the field that it is about. The browser holds what is typed, not the state.

import { dayAfter, isDay, today } from "./format.js";
import { Button, icon, openDialog } from "./parts.js";
import { createContext, html, useContext, useEffect, useId, useLayoutEffect, useRef, useState } from "./view.js";

const FormRefusal = createContext(null);
const Refuse = createContext(null);

function optionsOf(options, chosen) {
  return options.map(
    ([value, text]) => html`<option key=${value} value=${value} selected=${value === chosen}>${text}</option>`,
  );
}

/** Shows the form's refusal, if that is about one of `names`. */
export function Complaint({ names, id }) {
  const refusal = useContext(FormRefusal);
  const text = names.includes(refusal?.field) && refusal.message;
  return html`<small id=${id} class="complaint" role="alert" data-fields=${names.join(" ")}>${text}</small>`;
}

/** A labelled input, or a choice among `options`, which are [value, label] pairs. `value` is only its first value. */
export function Field({ label, name, hint, value, options, ...rest }) {
  const [id, isRefused] = [useId(), useContext(FormRefusal)?.field === name];
  const shared = { name, id, "aria-invalid": isRefused, "aria-describedby": `${id}-complaint`, ...rest };
  const numeric = rest.type === "number" && { min: 0, step: "any", inputmode: "decimal" };
  return html`<div class="field">
    <label for=${id}>${label}</label>
    ${
      options
        ? html`<select ...${shared}>${optionsOf(options, value)}</select>`
        : html`
          <input defaultValue=${value ?? ""} autocomplete="off" autocapitalize="off" spellcheck=${false} ...${numeric}
            ...${shared} />
        `
    }
    <${Complaint} names=${[name]} id="${id}-complaint" />
    ${hint && html`<small>${hint}</small>`}
  </div>`;
}

/** Several controls under one label. `names` are the fields whose refusals it shows. */
export function Group({ label, names = [], hint, children }) {
  return html`<div class="field" role="group" aria-label=${label}>
    <span>${label}</span>${children}<${Complaint} names=${names} />${hint && html`<small>${hint}</small>`}
  </div>`;
}

/** Give `on` for its first state, or `checked` to hold it to the caller's. */
export function Tick({ label, hint, on, ...rest }) {
  return html`<label class="tick">
    <input type="checkbox" defaultChecked=${Boolean(on)} ...${rest} />
    <span>${label} ${hint && html`<small>${hint}</small>`}</span>
  </label>`;
}

/** A choice that acts at once, as a filter does. */
export function Choice({ label, options, value = "", onChoose }) {
  return html`<select aria-label=${label} onChange=${({ target }) => onChoose(target.value)}>
    ${optionsOf(options, value)}
  </select>`;
}

/** A date passes through the years 0002, 0020 and 0203 as it is typed, so only a whole one is handed on. */
export function DayPicker({ day = "", onPick }) {
  const input = useRef(null);
  const reset = () => input.current.value !== day && (input.current.value = day);
  useLayoutEffect(() => void reset(), [day]);
  function onChange({ target: { value, validity } }) {
    if (isDay(value) || (!value && !validity.badInput)) onPick(value);
  }
  const step = (days) => () => onPick(day ? dayAfter(day, days) : today());
  return html`<div class="day-picker">
    <${Button} aria-label="Earlier" onClick=${step(-1)}>${icon("earlier")}<//>
    <input ref=${input} type="date" aria-label="Day" max="2999-12-31" onChange=${onChange} onBlur=${reset} />
    <${Button} aria-label="Later" disabled=${!day || day >= today()} onClick=${step(1)}>${icon("later")}<//>
  </div>`;
}

/** A button for a step on the way to a form's own. `perform` is like its `submit`. The ref `start` can run it too. */
export function Step({ perform, busyText, start, children }) {
  const [refuse, [running, setRunning]] = [useContext(Refuse), useState(0)];
  async function run(form) {
    refuse(null);
    setRunning((count) => count + 1);
    await perform(new FormData(form)).catch(refuse);
    setRunning((count) => count - 1);
  }
  if (start) start.current = run;
  const onClick = ({ currentTarget }) => running || run(currentTarget.form);
  return html`
    <${Button} kind="step" aria-disabled=${running > 0} onClick=${onClick}>${running ? busyText : children}<//>
  `;
}

/** `submit` gets the FormData. What it throws is shown beside its field, or else above the buttons. */
export function Form({ action, submit, others, children, ...rest }) {
  const [element, [refusal, setRefusal], [busy, setBusy]] = [useRef(null), useState(null), useState(false)];
  const complaint = refusal?.field && element.current.querySelector(`[data-fields~="${refusal.field}"]`);

  async function onSubmit(event) {
    event.preventDefault();
    if (busy) return;
    setRefusal(null);
    setBusy(true);
    await submit(new FormData(event.target)).catch(setRefusal);
    setBusy(false);
  }

  useEffect(() => {
    complaint?.closest("details")?.setAttribute("open", "");
    (complaint || element.current.querySelector(":scope > .problem[role=alert]"))?.scrollIntoView({ block: "nearest" });
    element.current.querySelector("[aria-invalid=true]")?.focus();
  }, [refusal]);
  return html`<form ref=${element} onSubmit=${onSubmit} ...${rest}>
    <${FormRefusal.Provider} value=${refusal}><${Refuse.Provider} value=${setRefusal}>${children}<//><//>
    ${refusal && !complaint && html`<p class="problem" role="alert">${refusal.message}</p>`}
    <div class="actions"><button class="primary" aria-disabled=${busy}>${action}</button>${others}</div>
  </form>`;
}

export function confirmThen(title, consequence, action, perform) {
  openDialog(title, (close) => {
    const cancel = html`<${Button} onClick=${close}>Cancel<//>`;
    return html`
      <${Form} action=${action} submit=${() => perform().then(close)} others=${cancel}><p>${consequence}</p><//>
    `;
  });
}

export const numberOrNull = (text) => (text ? Number(text) : null);

/** "North gate" as the service would have it named. Letters that it cannot take are left for it to explain. */
export function asName(text) {
  return text.trim().normalize("NFD").replace(/\p{M}/gu, "").replace(/\s+/g, "-");
}
