// The site's settings.

import { saveFields } from "./api.js";
import { destinationsPanel } from "./destinations.js";
import { button, h, heading, panel, toast } from "./dom.js";
import { field, form, input, numberInput, tick } from "./forms.js";
import { isAdmin, refresh, state } from "./state.js";

function read(data) {
  return {
    time_zone: data.get("time_zone").trim() || null,
    blur_heads: data.has("blur_heads"),
    retention_days: Number(data.get("retention_days")),
    retention_mb: Number(data.get("retention_mb")),
  };
}

function siteForm(site) {
  const { time_zone: timeZone, blur_heads: blur, retention_days: days, retention_mb: size } = site;
  const zone = input("time_zone", timeZone, { list: "zones", placeholder: "The box's own" });
  const local = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const fields = [
    field("Time zone", zone, "Schedules and the times shown here follow it."),
    h(
      "datalist",
      { id: "zones" },
      Intl.supportedValuesOf("timeZone").map((value) => h("option", { value })),
    ),
    h(
      "div.pair",
      null,
      field("Keep events for (days)", numberInput("retention_days", days, { required: true })),
      field("Disk for events (MB)", numberInput("retention_mb", size, { required: true })),
    ),
    h("small", null, "Lowering either deletes the oldest at once."),
    tick("Blur heads in the pictures kept with events", "blur_heads", blur),
  ];

  async function submit(data) {
    const saved = await saveFields("/v1/site", "the same setting", site, read(data));
    element.replaceWith(siteForm(saved));
    await refresh();
    toast("Saved.");
  }

  const others = local !== timeZone && button("", () => (zone.value = local), `Use ${local}`);
  const element = h("fieldset", { disabled: !isAdmin() }, form({ fields, action: "Save", submit, others }));
  return element;
}

export function settingsPage(signal) {
  const site = panel("Site", h("a", { href: "/docs" }, "API"), siteForm(state.site));
  return [heading("Settings"), h("div.halves", null, site, isAdmin() && destinationsPanel(signal))];
}
