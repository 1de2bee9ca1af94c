// Drawing results over their pictures. Lengths are in CSS pixels.

const IDENTITIES = ["#ffc233", "#4cc9f0", "#6ee7a0", "#f9a8d4", "#fdba74", "#c4b5fd"];
export const STAGES = ["#60a5fa", "#34d399", "#fde047", "#fb923c", "#f472b6", "#ffffff"];
const [ALERT, ARMED, IDLE, LINE, INK] = ["#ff5c52", "#ffc233", "#aab4c0", "#4cc9f0", "#10141a"];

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

export function paintDetections(view, result) {
  const zoom = view.width / result.width;
  for (const found of [...result.detections].reverse()) {
    const [x1, y1, x2, y2] = found.box.map((side) => side * zoom);
    const missing = ["helmet", "vest"].filter((item) => found[item] === "not_worn");
    const colour = IDENTITIES[(found.track_id ?? 0) % IDENTITIES.length];
    Object.assign(view.context, { strokeStyle: colour, lineWidth: 2 });
    view.context.beginPath();
    view.context.roundRect(x1, y1, x2 - x1, y2 - y1, 3);
    view.context.stroke();
    const label = found.label === "person" ? "" : `${found.label} `;
    tag(
      view,
      label + (found.track_id ? `#${found.track_id}` : `${Math.round(100 * found.score)}%`),
      x1 - 1,
      y1,
      colour,
    );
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
export function paintLine(view, line) {
  const { context, width, height } = view;
  trace(view, line.points, LINE);
  context.stroke();
  if (line.points.length < 2) return;
  const [[x1, y1], [x2, y2]] = line.points.map(([x, y]) => [x * width, y * height]);
  context.save();
  context.translate((x1 + x2) / 2, (y1 + y2) / 2);
  context.rotate(Math.atan2(y2 - y1, x2 - x1));
  context.stroke(new Path2D("M0 0V22M-6 15L0 22L6 15"));
  context.restore();
  if (line.name) tag(view, line.name, y1 > y2 ? x1 : x2, Math.min(Math.max(y1, y2) + 19, height - 2), LINE);
}

export function paintHandles({ context, width, height }, points) {
  Object.assign(context, { strokeStyle: INK, fillStyle: "#ffffff", lineWidth: 2 });
  for (const [x, y] of points) {
    context.beginPath();
    context.arc(x * width, y * height, 7, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }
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
