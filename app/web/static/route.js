// The address after the #, as in #/camera/gate?day=2030-05-17.

import { address } from "./api.js";
import { update } from "./state.js";

export function readRoute() {
  const [path, query] = location.hash.split("?");
  const [, page, argument] = path.split("/");
  return { path, page, argument, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** Keep a page's choices in the address, so that they survive a reload and can be sent to someone. */
export function setQuery(fields) {
  const { path, query } = readRoute();
  history.replaceState(null, "", address(path, { ...query, ...fields }));
  update({});
}
