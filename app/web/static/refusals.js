// The service's refusals, which are written for programmers, in words for the person at the form.

/** `field` names the input that it is about, if one is. */
export class Refusal extends Error {
  constructor(message, { field, status } = {}) {
    super(message);
    Object.assign(this, { field, status });
  }
}

/** A pattern in the service's words, ours for it, and the field that it is about where the service names none. */
const REWORDINGS = [
  [/^loiter_s: .* less than or equal to 86400/, "The loitering limit can be at most 24 hours."],
  [/^polygon: the outline crosses itself/, "The outline crosses itself. Move a corner, or undo."],
  [/^polygon: the outline has no area/, "The corners lie in one line. Move one of them."],
  [/^source: String should have at least/, "Give the camera's address first."],
  [/Input should be less than or equal to (\S+)/, "This can be at most $1."],
  [/Input should be greater than or equal to (\S+)/, "This must be at least $1."],
  [/Input should be greater than (\S+)/, "This must be more than $1."],
  [/Input should be a valid integer/, "Give a whole number."],
  [/String should have at most (\d+) characters/, "Use at most $1 characters."],
  [/String should have at least 1 character/, "This cannot be empty."],
  [/two are named (.*)/, "This camera already has one named $1.", "name"],
  [/^display_name: /, null, "name"],
  [/a stream named (\S+) exists already/, "There is already a camera named $1.", "name"],
  [/a destination named (\S+) exists already/, "There is already a destination named $1.", "name"],
  [/the limit of (\d+) streams/, "The service takes at most $1 cameras."],
  [
    /type the password in place of|give the password again/,
    "The address has changed, so type the password again.",
    "password",
  ],
  [
    /^no such video file/,
    "There is no such video file in the media folder. A camera's address starts with rtsp:// or http://.",
    "source",
  ],
  [/give it whole, without/, "The address has changed, so type it whole, without ***.", "url"],
  [/^a video file must be inside/, "A video must be inside the media folder.", "source"],
  [/^(?:a camera's address|the camera's address|the source)/, null, "source"],
  [
    /need a model that finds (.*), but/,
    "This camera's zones and lines need it to look for: $1. That is under Camera settings, Look for.",
    "labels",
  ],
  [/^no (?:image|video):/, "The file is empty."],
  [/^not an image in a known format/, "This is neither a photo nor a video in a known format."],
  [/^not a video in a known format/, "This is not a video in a known format, or it is damaged."],
  [/^wrong password or user name/, null, "password"],
  [/^that is not a valid token/, null, "token"],
];

/** "zones.0.polygon: the outline…" is about the field `polygon`. Only the first of several faults is told. */
export function explain(status, detail = `the service answered ${status}`) {
  const [, path, rest] = (status === 422 && detail.match(/^([a-z_]+(?:\.\w+)*): (.*?)(?:; [a-z_][\w.]*: .*)?$/s)) || [];
  const [named, text] = [path?.split(".").findLast((part) => !/^\d+$/.test(part)), rest ?? detail];
  const subject = named ? `${named}: ${text}` : text;
  const [pattern, words, field = named] = REWORDINGS.find(([pattern]) => pattern.test(subject)) ?? [];
  const sentence = words
    ? subject.match(pattern)[0].replace(pattern, words)
    : text.charAt(0).toUpperCase() + text.slice(1).replace(/\.?$/, ".");
  return new Refusal(sentence, { field, status });
}
