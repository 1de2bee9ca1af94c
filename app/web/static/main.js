// The frame around the pages, and the routing between them.

import { every, get, request } from "./api.js";
import { cameraPage } from "./camera.js";
import { button, h, icon, show, showChanged } from "./dom.js";
import { eventsPage } from "./events.js";
import { capital } from "./format.js";
import { field, form, input } from "./forms.js";
import { livePage } from "./live.js";
import { settingsPage } from "./settings.js";
import { isAdmin, refresh, state, watch } from "./state.js";
import { tryPage } from "./try.js";

const PAGES = { live: livePage, camera: cameraPage, events: eventsPage, try: tryPage, settings: settingsPage };
const TABS = ["live", "events", "try", "settings"];
const REFRESH_MS = 1500;

let signedIn = new AbortController();
let page = new AbortController();

const brand = () => h("a.brand", { href: "#/live" }, h("img", { src: "/static/icon.svg", alt: "" }), "mspw");

function showSignIn() {
  signedIn.abort();
  page.abort();
  const token = input("token", null, { type: "password", required: true, autocomplete: "current-password" });
  const hint = "Printed at the first start, and kept in the data folder as the file “token”.";
  const submit = async (data) => enter(await request("POST", "/v1/session", { token: data.get("token") }));
  const signIn = form({ fields: field("Token", token, hint), action: "Sign in", submit });
  show(document.body, h("main.sign-in", null, brand(), h("p", null, "Who is on site, and where."), signIn));
  token.focus();
}

async function enter(session) {
  state.session = session;
  await refresh();
  signedIn = new AbortController();
  const { signal } = signedIn;
  const tabs = TABS.map((name) => h("a", { href: `#/${name}`, "data-tab": name }, icon(name), capital(name)));
  const signOut = button(".quiet", () => request("DELETE", "/v1/session").then(showSignIn, showSignIn), "Sign out");
  const [banner, main] = [h("div.banner", { role: "alert" }), h("main")];
  const role = !isAdmin() && h("span.chip.plain", null, "Read only");
  show(document.body, h("header.top", null, brand(), h("nav", null, tabs), role, signOut), banner, main);
  addEventListener("hashchange", () => route(main, tabs), { signal });
  addEventListener("signedout", showSignIn, { signal });
  watch(signal, () => showProblems(banner));
  route(main, tabs);
  every(REFRESH_MS, signal, refresh);
}

function showProblems(banner) {
  const problems = state.reachable ? state.problems : ["the service cannot be reached, so nothing here is current"];
  showChanged(banner, problems, () => problems.map((problem) => h("span", null, capital(problem))));
}

function route(main, tabs) {
  const [, asked, argument] = location.hash.split("/");
  const name = Object.hasOwn(PAGES, asked) ? asked : "live";
  page.abort();
  page = new AbortController();
  document.querySelector("dialog")?.close();
  for (const tab of tabs) tab.classList.toggle("current", tab.dataset.tab === (name === "camera" ? "live" : name));
  show(main, PAGES[name](page.signal, argument));
  scrollTo(0, 0);
}

get("/v1/session").then(enter).catch(showSignIn);
