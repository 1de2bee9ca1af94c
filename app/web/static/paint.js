// Drawing results over their pictures. Lengths are in CSS pixels.

const IDENTITIES = ["#ffc233", "#4cc9f0", "#6ee7a0", "#f9a8d4", "#fdba74", "#c4b5fd"];
export const STAGES = ["#60a5fa", "#34d399", "#fde047", "#fb923c", "#f472b6", "#ffffff"];
const [ALERT, ARMED, IDLE, LINE, INK] = ["#ff5c52", "#ffc233", "#aab4c0", "#4cc9f0", "#10141a"];
const LEAST_TAGGED_PX = 34; // a tag would hide a smaller box's neighbours

/** `jpeg` is in base64. */
export async function decodePicture(jpeg) {
  const picture = Object.assign(new Image(), { src: `data:image/jpeg;base64,${jpeg}` });
  await picture.decode();
  return picture;
}

/** Size the canvas to its box on the page, and draw the picture. Returns the context and that size. */
export function paintPicture(canvas, picture) {
  const [width, ratio] = [canvas.clientWidth, devicePixelRatio];
  const height = (width * picture.height) / picture.width;
  Object.assign(canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
  const context = canvas.getContext("2d");
  context.scale(ratio, ratio);
  context.drawImage(picture, 0, 0, width, height);
  Object.assign(context, { font: `600 11px ${getComputedStyle(canvas).fontFamily}`, lineJoin: "round" });
  return { context, width, height };
}

function tag({ context, width }, text, x, bottom, colour) {
  const length = context.measureText(text).width + 10;
  const [left, top] = [Math.max(Math.min(x, width - length), 0), Math.max(bottom - 17, 0)];
  context.fillStyle = colour;
  context.beginPath();
  context.roundRect(left, top, length, 17, 4);
  context.fill();
  context.fillStyle = INK;
  context.fillText(text, left + 5, top + 12.5);
}

function trace({ context, width, height }, points, colour) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x * width, y * height);
  Object.assign(context, { strokeStyle: colour, fillStyle: `${colour}2e`, lineWidth: 2 });
}

/** Whether a polygon, in fractions of the picture, holds the feet of a box. */
function holdsFeet(polygon, [x1, , x2, y2], { width, height }) {
  const [x, y] = [(x1 + x2) / 2 / width, Math.min(y2 / height, 0.99)];
  const crossed = polygon.filter(([ax, ay], index) => {
    const [bx, by] = polygon.at(index - 1);
    return ay > y !== by > y && x < ax + ((y - ay) * (bx - ax)) / (by - ay);
  });
  return crossed.length % 2 === 1;
}

/** Missing gear is tagged only on someone in one of `zones` that requires it. */
export function paintDetections(view, result, zones = []) {
  const zoom = view.width / result.width;
  for (const found of [...result.detections].reverse()) {
    const [x1, y1, x2, y2] = found.box.map((side) => side * zoom);
    const required = zones.flatMap((zone) => (holdsFeet(zone.polygon, found.box, result) ? zone.require : []));
    const missing = [...new Set(required)].filter((item) => found[item] === "not_worn");
    const colour = IDENTITIES[(found.track_id ?? 0) % IDENTITIES.length];
    Object.assign(view.context, { strokeStyle: colour, lineWidth: 2 });
    view.context.beginPath();
    view.context.roundRect(x1, y1, x2 - x1, y2 - y1, 3);
    view.context.stroke();
    const label = found.label === "person" ? "" : `${found.label} `;
    const mark = found.track_id ? `#${found.track_id}` : `${Math.round(100 * found.score)}%`;
    if (y2 - y1 >= LEAST_TAGGED_PX) tag(view, label + mark, x1 - 1, y1, colour);
    if (missing.length) tag(view, `no ${missing.join(" or ")}`, x1 - 1, Math.min(y2 + 19, view.height), ALERT);
  }
}

/** `status` is the zone's entry in a result, if it has one. */
export function paintZone(view, zone, status) {
  const isIdle = zone.ignore || status?.armed === false;
  const colour = isIdle ? IDLE : status?.people ? ALERT : ARMED;
  trace(view, zone.polygon, colour);
  view.context.closePath();
  view.context.setLineDash(isIdle ? [6, 5] : []);
  view.context.fill();
  view.context.stroke();
  view.context.setLineDash([]);
  if (!zone.name) return;
  const [x, y] = zone.polygon.reduce((best, point) => (point[1] - point[0] / 2 > best[1] - best[0] / 2 ? point : best));
  const note = zone.ignore ? " · ignored" : status ? ` · ${status.people}${status.armed ? "" : " · off"}` : "";
  tag(view, zone.name + note, x * view.width + 4, y * view.height - 4, colour);
}

/** The arrow points in. */
export function paintLine(view, line, armed = true) {
  const { context, width, height } = view;
  const colour = armed ? LINE : IDLE;
  trace(view, line.points, colour);
  context.setLineDash(armed ? [] : [6, 5]);
  context.stroke();
  context.setLineDash([]);
  if (line.points.length < 2) return;
  const [[x1, y1], [x2, y2]] = line.points.map(([x, y]) => [x * width, y * height]);
  context.save();
  context.translate((x1 + x2) / 2, (y1 + y2) / 2);
  context.rotate(Math.atan2(y2 - y1, x2 - x1));
  context.stroke(new Path2D("M0 0V22M-6 15L0 22L6 15"));
  context.restore();
  const [x, bottom] = [y1 > y2 ? x1 : x2, Math.min(Math.max(y1, y2) + 19, height - 2)];
  if (line.name) tag(view, armed ? line.name : `${line.name} · off`, x, bottom, colour);
}

/** Particles, a colour to a stage, and the posterior at three standard deviations: Gualdi's figures 1 and 2. */
export function paintSearch({ context, width, height }, { result, stages, posterior }) {
  const zoom = width / result.width;
  context.fillStyle = "#0008";
  context.fillRect(0, 0, width, height);
  stages.forEach((particles, stage) => {
    context.fillStyle = STAGES[Math.min(stage, STAGES.length - 1)];
    for (const [x, y] of particles) context.fillRect(x * zoom - 1.5, y * zoom - 1.5, 3, 3);
  });
  for (const { centre, radii, angle, score } of posterior) {
    Object.assign(context, { strokeStyle: `rgba(255, 255, 255, ${0.3 + 0.7 * score})`, lineWidth: 2 });
    context.beginPath();
    context.ellipse(
      centre[0] * zoom,
      centre[1] * zoom,
      3 * radii[0] * zoom,
      3 * radii[1] * zoom,
      angle,
      0,
      2 * Math.PI,
    );
    context.stroke();
  }
}
