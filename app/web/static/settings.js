// The settings, in sections.

import { AuditPanel } from "./audit.js";
import { DestinationsPanel } from "./destinations.js";
import { capital } from "./format.js";
import { Heading } from "./parts.js";
import { SitePanel } from "./site.js";
import { isAdmin } from "./state.js";
import { TokensPanel } from "./tokens.js";
import { html } from "./view.js";

const SECTIONS = { site: SitePanel, alerts: DestinationsPanel, access: TokensPanel, audit: AuditPanel };

export function SettingsPage({ argument }) {
  const current = isAdmin() && Object.hasOwn(SECTIONS, argument) ? argument : "site";
  const tab = (name) =>
    html`<a href="#/settings/${name}" aria-current=${name === current && "page"}>${capital(name)}</a>`;
  return html`<div class="narrow">
    <${Heading} title="Settings" />
    ${isAdmin() && html`<div class="tabs">${Object.keys(SECTIONS).map(tab)}</div>`}
    <${SECTIONS[current]} />
  </div>`;
}
