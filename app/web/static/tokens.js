// Who may sign in, and as what.

import { get, request } from "./api.js";
import { dateText } from "./format.js";
import { confirmThen, Field, Form, Group, Tick } from "./forms.js";
import { Button, chip, dotted, icon, openDialog, Panel, Row, showSecret } from "./parts.js";
import { state } from "./state.js";
import { html, usePolled } from "./view.js";

const PATH = "/v1/tokens";
const LIST_MS = 10000;

const ROLES = {
  read: ["Read only", "Sees the cameras, incidents and events, and changes nothing"],
  guard: ["Guard", "Also disarms, handles incidents and watches their clips"],
  admin: ["Admin", "Changes everything, and makes tokens"],
};

function create(changed) {
  const role = ([name, [label, hint]]) =>
    html`<${Tick} type="radio" name="role" value=${name} on=${name === "read"} ...${{ label, hint }} />`;
  openDialog("New token", (close) => {
    async function submit(data) {
      const { name, token } = await request("POST", PATH, { name: data.get("name").trim(), role: data.get("role") });
      close();
      showSecret(`Token for ${name}`, "Copy it now, and hand it over as you would a password.", token);
      changed();
    }
    return html`<${Form} action="Make token" submit=${submit}>
      <${Field} label="Who or what will use it" name="name" required maxlength="64" placeholder="Site office screen" />
      <${Group} label="Role">${Object.entries(ROLES).map(role)}<//>
    <//>`;
  });
}

function TokenRow({ token, changed }) {
  const isOwn = token.id === state.session?.id;
  const consequence = isOwn
    ? "You are signed in with it, and will be signed out."
    : "Whoever uses it is signed out at once.";
  const perform = () => request("DELETE", `${PATH}/${token.id}`).then(changed);
  const revoke = () => confirmThen(`Revoke ${token.name}?`, consequence, "Revoke", perform);
  return html`<${Row} title=${token.name}
    facts=${dotted(token.created && `Made ${dateText(token.created)}`, isOwn && "Yours")}>
    ${chip(token.role === "admin" ? "warn" : "plain", ROLES[token.role][0])}
    <${Button} kind="quiet" aria-label="Revoke ${token.name}" onClick=${revoke}>Revoke<//>
  <//>`;
}

export function TokensPanel() {
  const [list, changed] = usePolled(() => get(PATH), LIST_MS);
  const add = html`<${Button} kind="primary" onClick=${() => create(changed)}>${icon("plus")}New token<//>`;
  return html`<${Panel} title="Tokens" tools=${add}>
    <p class="muted">Give each person or program a token of its own, so that one can be revoked alone.</p>
    <ul class="rows">${list?.tokens.map((token) => html`<${TokenRow} key=${token.id} ...${{ token, changed }} />`)}</ul>
  <//>`;
}
