// The site's own settings, and the first of them that a new site is asked for.

import { get, saveFields } from "./api.js";
import { clock, duration } from "./format.js";
import { confirmThen, Field, Form, Tick } from "./forms.js";
import { Button, Panel, toast } from "./parts.js";
import { isAdmin, refresh, state } from "./state.js";
import { html, usePolled, useState } from "./view.js";

const BROWSERS_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
const ZONES = Intl.supportedValuesOf("timeZone").map((zone) => html`<option value=${zone} />`);
const STORAGE_MS = 10000;

async function save(original, fields) {
  await saveFields("/v1/site", "the same setting", original, fields);
  await refresh();
  toast("Saved.");
}

const textOrNull = (data, name) => data.get(name).trim() || null;

function NameAndZone({ name, zone, ...zoneField }) {
  return html`
    <div class="pair roomy">
      <${Field} label="Site name" name="name" value=${name} maxlength="64" placeholder="Riverside"
        hint="Each alert begins with it." />
      <${Field} label="Time zone" name="time_zone" list="zones" value=${zone} ...${zoneField} />
    </div>
    <datalist id="zones">${ZONES}</datalist>
  `;
}

export function SetUp() {
  const submit = (data) => save(state.site, { name: textOrNull(data, "name"), time_zone: data.get("time_zone") });
  const reason = `Zones are armed by the site's clock. With no time zone, it reads ${clock(state.site.local_time)}.`;
  return html`<${Panel} title="Set up this site">
    <p class="muted">${reason}</p>
    <${Form} action="Confirm" submit=${submit}>
      <${NameAndZone} name=${state.site.name} zone=${BROWSERS_ZONE} required hint="This browser's is filled in." />
    <//>
  <//>`;
}

function DiskUse() {
  const [disk] = usePolled(() => get("/v1/storage"), STORAGE_MS);
  if (!disk) return null;
  const used = Math.ceil(disk.events_mb + disk.snapshots_mb + disk.evidence_mb);
  const span = (days) => (days > 365 ? "over a year" : `about ${duration(86400 * days)}`);
  const forecast = disk.days !== null && ` At the rate so far, that holds everything for ${span(disk.days)}.`;
  return html`<small>${used} of ${Math.floor(disk.room_mb)} MB are used.${forecast}</small>`;
}

function excessText({ events, incidents, pictures_mb: mb }) {
  const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
  const pictures = `${mb < 10 ? Math.ceil(10 * mb) / 10 : Math.round(mb).toLocaleString()} MB of pictures and clips`;
  return `This deletes ${count(events, "event")}, ${count(incidents, "incident")} and ${pictures}, at once.`;
}

function SiteForm({ saved }) {
  const [site] = useState(state.site);

  async function submit(data) {
    const retention = {
      retention_days: Number(data.get("retention_days")),
      retention_mb: Number(data.get("retention_mb")),
    };
    const fields = {
      name: textOrNull(data, "name"),
      time_zone: textOrNull(data, "time_zone"),
      heartbeat_url: textOrNull(data, "heartbeat_url"),
      clips: data.has("clips"),
      blur_heads: data.has("blur_heads"),
      ...retention,
    };
    const perform = () => save(site, fields).then(saved);
    if (!Object.entries(retention).some(([name, value]) => value > 0 && value < site[name])) return perform();
    const excess = await get("/v1/storage/excess", retention);
    if (!(excess.events || excess.incidents || excess.pictures_mb)) return perform();
    confirmThen("Keep less?", excessText(excess), "Delete and save", perform);
  }

  const missedBeat = state.site.heartbeat_error;
  const fillZone = ({ target }) => (target.form.elements.time_zone.value = BROWSERS_ZONE);
  const others = BROWSERS_ZONE !== site.time_zone && html`<${Button} onClick=${fillZone}>Use ${BROWSERS_ZONE}<//>`;
  return html`<fieldset disabled=${!isAdmin()}>
    <${Form} action="Save" submit=${submit} others=${others}>
      <${NameAndZone} name=${site.name} zone=${site.time_zone} placeholder="The box's own"
        hint="The site's clock reads ${clock(state.site.local_time)}." />
      <div class="pair">
        <${Field} label="Days to keep" name="retention_days" type="number"
          value=${site.retention_days} required />
        <${Field} label="Disk to use (MB)" name="retention_mb" type="number" value=${site.retention_mb} required />
      </div>
      <${DiskUse} />
      <${Tick} label="Blur heads in the pictures kept with events" name="blur_heads" on=${site.blur_heads} />
      <${Tick} label="Keep a clip of each incident" hint="Clips show faces, so only guards and admins see them"
        name="clips" on=${site.clips} />
      <${Field} label="Heartbeat address" name="heartbeat_url" value=${site.heartbeat_url} placeholder="https://…"
        hint="Called every minute, so that Healthchecks or Uptime Kuma can tell you when the box dies." />
      ${missedBeat && html`<p class="problem">The last heartbeat failed: ${missedBeat}</p>`}
    <//>
  </fieldset>`;
}

/** After a save the form starts afresh, with what others have changed meanwhile. */
export function SitePanel() {
  const [saves, setSaves] = useState(0);
  return html`
    <${Panel} title="Site" tools=${html`<a href="/docs">API</a>`}><${SiteForm} key=${saves}
      saved=${() => setSaves(saves + 1)} /><//>
  `;
}
