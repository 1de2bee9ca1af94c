// The part of a schedule's form that adds whole days, such as holidays.

import { isDay } from "./format.js";
import { Button, icon } from "./parts.js";
import { html, useRef } from "./view.js";

export function Dates({ dates, onChange }) {
  const input = useRef(null);

  function add() {
    if (!isDay(input.current.value)) return input.current.focus();
    onChange([...new Set([...dates, input.current.value])].sort());
    input.current.value = "";
  }

  const remover = (date) => html`
    <${Button} key=${date} aria-label="Remove ${date}" onClick=${() => onChange(dates.filter((each) => each !== date))}>
      ${date}${icon("close")}
    <//>
  `;
  return html`
    <details open=${dates.length > 0}>
      <summary>Holidays, when it is armed all day</summary>
      <div class="actions">${dates.map(remover)}</div>
      <div class="hours"><input ref=${input} type="date" name="holiday" aria-label="Holiday" min="2000-01-01"
        max="2999-12-31" /><${Button} onClick=${add}>Add date<//></div>
    </details>
  `;
}
