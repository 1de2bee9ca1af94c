// The site's settings.

import { request } from "./api.js";
import { destinationsPanel } from "./destinations.js";
import { button, h, heading, panel, toast } from "./dom.js";
import { field, form, input, numberInput, tick } from "./forms.js";
import { isAdmin, refresh, state } from "./state.js";

async function submit(data) {
  await request("PATCH", "/v1/site", {
    time_zone: data.get("time_zone").trim() || null,
    blur_heads: data.has("blur_heads"),
    retention_days: Number(data.get("retention_days")),
    retention_mb: Number(data.get("retention_mb")),
  });
  await refresh();
  toast("Saved.");
}

function siteForm({ time_zone: timeZone, blur_heads: blur, retention_days: days, retention_mb: size }) {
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
  const others = local !== timeZone && button("", () => (zone.value = local), `Use ${local}`);
  return h("fieldset", { disabled: !isAdmin() }, form({ fields, action: "Save", submit, others }));
}

export function settingsPage(signal) {
  const site = panel("Site", h("a", { href: "/docs" }, "API"), siteForm(state.site));
  return [heading("Settings"), h("div.halves", null, site, isAdmin() && destinationsPanel(signal))];
}
