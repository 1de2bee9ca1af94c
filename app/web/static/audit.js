// Who did what.

import { get } from "./api.js";
import { scopeText } from "./disarm.js";
import { duration, when } from "./format.js";
import { Button, complain, dotted, Panel, Row } from "./parts.js";
import { titleOf } from "./state.js";
import { html, useState, useTask } from "./view.js";

const PAGE = 50;
const VERDICTS = { open: "Reopened", acknowledged: "Acknowledged", false_alarm: "Marked as a false alarm:" };

const valueText = (value) => (Array.isArray(value) ? value.join(", ") : (value ?? "")).toString() || "none";
const changesText = (details) =>
  Object.entries(details).map(([name, value]) => `${name.replaceAll("_", " ")}: ${valueText(value)}`);

/** By request, with * for the name or the id in its path: the deed in words. Only a PATCH also lists its fields. */
const DEEDS = {
  "POST streams": ({ name }) => `Added the camera ${titleOf(name)}`,
  "POST videos": ({ name }) => `Added a video as the trial ${titleOf(name)}`,
  "PATCH streams/*": (_, name) => `Changed the camera ${titleOf(name)}`,
  "DELETE streams/*": (_, name) => `Removed the camera ${name}`,
  "DELETE streams/*/counts": (_, name) => `Reset the totals of ${titleOf(name)}`,
  "POST onvif/*": ({ address }, step) =>
    step === "discovery" ? "Looked for cameras on the network" : `Asked ${address} for its streams`,
  "POST picture": () => "Looked at a camera's picture before saving it",
  "PATCH site": () => "Changed the site's settings",
  "POST destinations": ({ name }) => `Added the destination ${name}`,
  "PATCH destinations/*": (_, name) => `Changed the destination ${name}`,
  "DELETE destinations/*": (_, name) => `Removed the destination ${name}`,
  "POST destinations/*/test": (_, name) => `Sent a test to ${name}`,
  "POST destinations/*/skip": (_, name) => `Gave up what was waiting for ${name}`,
  "POST tokens": ({ name, role = "read" }) => `Made the ${role} token ${name}`,
  "DELETE tokens/*": (_, id) => `Revoked the token ${id}`,
  "POST disarm": (details) => `Disarmed ${scopeText(details)} for ${duration(60 * details.minutes)}`,
  "DELETE disarm": () => "Armed again",
  "PATCH incidents/*": ({ state, keep }, id) =>
    `${VERDICTS[state] ?? (keep ? "Kept" : "Stopped keeping")} incident ${id}`,
  "GET incidents/*/evidence.zip": (_, id) => `Downloaded the evidence of incident ${id}`,
};

function Entry({ entry: { time, who, action, details } }) {
  const [, method, kind, name, rest] = action.match(/^(\w+) \/v1\/(\w+)(?:\/([^/]+))?(.*)/) ?? [];
  const deed = DEEDS[`${method} ${kind}${name ? "/*" : ""}${rest}`]?.(details, name);
  const isListed = !deed || (method === "PATCH" && kind !== "incidents");
  return html`<${Row} title=${deed ?? action} facts=${dotted(when(time), who, isListed && changesText(details))} />`;
}

export function AuditPanel() {
  const [{ entries, hasOlder }, setList] = useState({ entries: [] });

  async function load() {
    const { entries: page } = await get("/v1/audit", { limit: PAGE, before: entries.at(-1)?.id });
    setList({ entries: [...entries, ...page], hasOlder: page.length === PAGE });
  }

  useTask(() => load().catch(complain), []);
  return html`
    <${Panel} title="Who did what">
      <ul class="rows">${entries.map((entry) => html`<${Entry} key=${entry.id} entry=${entry} />`)}</ul>
      ${hasOlder && html`<${Button} kind="more" onClick=${() => load().catch(complain)}>Older<//>`}
    <//>
  `;
}
