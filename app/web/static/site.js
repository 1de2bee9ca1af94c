// The site's own settings, and the first of them that a new site is asked for.

import { saveFields } from "./api.js";
import { clock } from "./format.js";
import { confirmThen, Field, Form, Tick } from "./forms.js";
import { Button, Panel, toast } from "./parts.js";
import { isAdmin, refresh, state } from "./state.js";
import { html, useState } from "./view.js";

const BROWSERS_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
const ZONES = html`<datalist id="zones">${Intl.supportedValuesOf("timeZone").map((zone) => html`<option value=${zone} />`)}</datalist>`;

async function save(original, fields) {
  await saveFields("/v1/site", "the same setting", original, fields);
  await refresh();
  toast("Saved.");
}

export function SetUp() {
  const submit = (data) => save(state.site, { time_zone: data.get("time_zone") });
  return html`<${Panel} title="Set up this site">
    <p class="muted">Zones are armed by the site's clock. Until its time zone is set, that clock reads ${clock(state.site.local_time)}.</p>
    <${Form} action="Confirm" submit=${submit}>
      <div class="pair roomy">
        <${Field} label="Time zone" name="time_zone" list="zones" value=${BROWSERS_ZONE} required hint="This browser's is filled in." />
      </div>
      ${ZONES}
    <//>
  <//>`;
}

function SiteForm({ saved }) {
  const [site] = useState(state.site);

  async function submit(data) {
    const retention = {
      retention_days: Number(data.get("retention_days")),
      retention_mb: Number(data.get("retention_mb")),
    };
    const fields = {
      time_zone: data.get("time_zone").trim() || null,
      blur_heads: data.has("blur_heads"),
      ...retention,
    };
    const perform = () => save(site, fields).then(saved);
    if (!Object.entries(retention).some(([name, value]) => value > 0 && value < site[name])) return perform();
    const limits = `older than ${fields.retention_days} days, and the oldest beyond ${fields.retention_mb} MB,`;
    confirmThen("Keep less?", `Events ${limits} are deleted at once, with their pictures.`, "Delete and save", perform);
  }

  const fillZone = ({ target }) => (target.form.elements.time_zone.value = BROWSERS_ZONE);
  const others = BROWSERS_ZONE !== site.time_zone && html`<${Button} onClick=${fillZone}>Use ${BROWSERS_ZONE}<//>`;
  return html`<fieldset disabled=${!isAdmin()}>
    <${Form} action="Save" submit=${submit} others=${others}>
      <${Field} label="Time zone" name="time_zone" list="zones" value=${site.time_zone} placeholder="The box's own"
        hint="Schedules and the times shown here follow it. It is now ${clock(state.site.local_time)} there." />
      ${ZONES}
      <div class="pair">
        <${Field} label="Keep events for (days)" name="retention_days" type="number" value=${site.retention_days} required />
        <${Field} label="Disk for events (MB)" name="retention_mb" type="number" value=${site.retention_mb} required />
      </div>
      <${Tick} label="Blur heads in the pictures kept with events" name="blur_heads" on=${site.blur_heads} />
    <//>
  </fieldset>`;
}

/** After a save the form starts afresh, with what others have changed meanwhile. */
export function SitePanel() {
  const [saves, setSaves] = useState(0);
  return html`<${Panel} title="Site" tools=${html`<a href="/docs">API</a>`}><${SiteForm} key=${saves} saved=${() => setSaves(saves + 1)} /><//>`;
}
