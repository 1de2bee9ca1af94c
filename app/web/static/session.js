// Signing in and out. Only the service's own word changes whether someone is signed in.

import { get, request } from "./api.js";
import { Field, Form } from "./forms.js";
import { Brand, toast } from "./parts.js";
import { update } from "./state.js";
import { html } from "./view.js";

const forget = () => update({ session: null, site: null, streams: [], dialogs: [] });

export async function checkSession() {
  try {
    update({ session: await get("/v1/session") });
  } catch (error) {
    if (error.status === 401) forget();
    else update({ silent: true });
  }
}

export function signOut() {
  const explain = (error) => error.status !== 401 && toast(`You are still signed in. ${error.message}`, "bad");
  request("DELETE", "/v1/session").then(forget, explain);
}

export function SignIn() {
  const hint = "Printed at the first start, and kept in the data folder as the file “token”.";
  const submit = async (data) =>
    update({ session: await request("POST", "/v1/session", { token: data.get("token") }), silent: false });
  return html`<main class="sign-in">
    <${Brand} />
    <p>Who is on site, and where.</p>
    <${Form} action="Sign in" submit=${submit}>
      <${Field} label="Token" name="token" type="password" autocomplete="current-password" required autofocus
        hint=${hint} />
    <//>
  </main>`;
}
