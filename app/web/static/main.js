// The frame around the pages.

import { every } from "./api.js";
import { Banner } from "./banner.js";
import { CameraPage } from "./camera.js";
import { DisarmButton, Disarmed } from "./disarm.js";
import { EventsPage } from "./events.js";
import { capital } from "./format.js";
import { IncidentPage } from "./incident.js";
import { IncidentsPage } from "./incidents.js";
import { LivePage } from "./live.js";
import { Brand, Button, chip, icon, Overlays } from "./parts.js";
import { ReportPage } from "./report.js";
import { readRoute } from "./route.js";
import { checkSession, SignIn, signOut } from "./session.js";
import { SettingsPage } from "./settings.js";
import { changes, INCIDENTS_MS, mayRespond, refresh, REFRESH_MS, refreshIncidents, state, update } from "./state.js";
import { TryPage } from "./try.js";
import { html, render, useLayoutEffect, useState, useTask } from "./view.js";

const PAGES = {
  live: LivePage,
  camera: CameraPage,
  incidents: IncidentsPage,
  events: EventsPage,
  report: ReportPage,
  try: TryPage,
  settings: SettingsPage,
};
const GUARDS_TABS = ["live", "incidents", "events"];
const TABS = [...GUARDS_TABS, "report", "try", "settings"];

function Waiting() {
  return html`
    <main class="sign-in">
      <${Brand} />${state.silent && html`<p>The service cannot be reached. Trying again…</p>`}
    </main>
  `;
}

function Tabs({ current }) {
  const open = state.open.count;
  const tab = (name) => html`
    <a href="#/${name}" aria-current=${name === current && "page"}>
      ${icon(name)}${capital(name)}
      ${name === "incidents" && open > 0 && html`<b class="badge" title="Open">${open}</b>`}
    </a>
  `;
  return html`<nav>${(state.session.role === "guard" ? GUARDS_TABS : TABS).map(tab)}</nav>`;
}

function Frame() {
  const { path, page: asked, argument, query } = readRoute();
  const page = Object.hasOwn(PAGES, asked) ? asked : "live";
  const Page = page === "incidents" && argument ? IncidentPage : PAGES[page];
  const title = `${state.open.count ? `(${state.open.count}) ` : ""}${state.site.name ?? "mspw"}`;
  useTask((signal) => every(INCIDENTS_MS, signal, refreshIncidents), []);
  useLayoutEffect(() => {
    document.title = title;
    return () => (document.title = "mspw");
  }, [title]);
  return html`
    <header class="top">
      <${Brand} name=${state.site.name} />
      <${Tabs} current=${page === "camera" ? "live" : page} />
      ${mayRespond() ? html`<${DisarmButton} />` : chip("plain", "Read only")}
      <${Button} kind="quiet" onClick=${signOut}>Sign out<//>
    </header>
    <${Disarmed} />
    <${Banner} />
    <main><${Page} key=${path} argument=${argument} query=${query} /></main>
  `;
}

function App() {
  const [[, setRenders], { session, site }] = [useState(0), state];
  useLayoutEffect(() => changes.addEventListener("change", () => setRenders((count) => count + 1)), []);
  useTask(
    (signal) => session !== null && every(REFRESH_MS, signal, session ? refresh : checkSession),
    [session && session.id],
  );
  return html`<${session === null ? SignIn : session && site ? Frame : Waiting} /><${Overlays} />`;
}

addEventListener("unauthorized", checkSession);
addEventListener("hashchange", () => {
  update({ dialogs: [] });
  scrollTo(0, 0);
});
render(html`<${App} />`, document.getElementById("app"));
