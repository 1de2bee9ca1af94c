// Cameras' addresses: each maker's pattern, and the login that is kept apart from the rest.

/** The path of a channel's main stream, or of its smaller second one. */
export const MAKES = {
  Hikvision: (channel, small) => `/Streaming/Channels/${channel}0${small ? 2 : 1}`,
  Dahua: (channel, small) => `/cam/realmonitor?channel=${channel}&subtype=${small ? 1 : 0}`,
  Axis: (channel, small) => `/axis-media/media.amp?camera=${channel}${small ? "&resolution=640x360" : ""}`,
  Reolink: (channel, small) => `/h264Preview_${String(channel).padStart(2, "0")}_${small ? "sub" : "main"}`,
};

// A password may hold any character, so it runs to the last @. A port and a path are no password.
const WITH_LOGIN = /^(\w+:\/\/)([^:/?#]*)(?::(?!\d+\/)(.*))?@([^@]*)$/s;

/** `host` may be pasted from a browser, whose port is the web page's and not the video's. */
export function makersAddress(make, host, channel, small) {
  const isWebPage = /^\s*https?:/i.test(host);
  const bare = host
    .trim()
    .replace(/^\w+:\/\//, "")
    .replace(/\/.*/, "");
  return `rtsp://${isWebPage ? bare.replace(/:\d+$/, "") : bare}${MAKES[make](channel, small)}`;
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // a % that was meant as it is
  }
}

export function splitLogin(source) {
  const [, scheme, user, password = "", rest] = source.match(WITH_LOGIN) ?? [];
  return scheme
    ? { address: scheme + rest, user: decoded(user), password }
    : { address: source, user: "", password: "" };
}

/** An address that was pasted with a login of its own keeps it. */
export function joinLogin({ address, user, password }) {
  if (WITH_LOGIN.test(address) || !(user || password)) return address;
  const login = encodeURIComponent(user) + (password && `:${encodeURIComponent(password)}`);
  return address.replace(/^\w+:\/\//, (scheme) => `${scheme}${login}@`);
}

/** The same for two spellings of one camera's address. */
export function identityOf(source) {
  const { address } = splitLogin(source.trim());
  const plain = address.replace(/^(rtsp:\/\/[^/]*):554\b|^(http:\/\/[^/]*):80\b/i, "$1$2").replace(/\/$/, "");
  return plain.includes("://") ? plain.toLowerCase() : plain;
}
