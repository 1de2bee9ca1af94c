// The drawing tool that lies over a camera's picture. Points are fractions of the picture.

import { Button } from "./parts.js";
import { html, useRef, useState, useTask } from "./view.js";

const TAP_PX = 6; // a press that moves further is a drag or a swipe
const EDGE_PX = 10;
const SNAP = 0.015; // this near the picture's edge is on it
const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const NUDGE = 0.02;

const round = (value) => Number(value.toFixed(4));
const snap = (value) => (value < SNAP ? 0 : value > 1 - SNAP ? 1 : round(value));
const percent = (value) => `${100 * value}%`;

export const isComplete = ({ kind, points }) => points.length >= (kind === "zones" ? 3 : 2);

/**
 * The shape being drawn, if there is one. `kind` is "zones" or "lines", and `past` holds what Undo returns to.
 * While it is `tracing`, taps follow the outline round; afterwards a new corner joins the nearest side.
 */
export function useSketch() {
  const [draft, setDraft] = useState(null);
  const amend = (change) => setDraft((old) => old && { ...old, ...change(old) });
  return {
    draft,
    open(kind, original) {
      const points = original?.polygon ?? original?.points ?? [];
      setDraft({ kind, original, points, past: [], chosen: null, tracing: !original });
    },
    close: () => setDraft(null),
    /** A step that can be undone. */
    change: (fields) => amend(({ past, points, tracing }) => ({ ...fields, past: [...past, { points, tracing }] })),
    /** More of the same step. */
    adjust: (fields) => amend(() => fields),
    undo: () => amend(({ past }) => ({ ...past.at(-1), past: past.slice(0, -1), chosen: null })),
  };
}

/** The points with one of them moved, or with a `corner` of null all of them, as far as the picture allows. */
function moved(points, corner, shift) {
  if (corner !== null)
    return points.with(
      corner,
      points[corner].map((value, axis) => snap(value + shift[axis])),
    );
  const allowed = shift.map((step, axis) => {
    const values = points.map((point) => point[axis]);
    return Math.min(Math.max(step, -Math.min(...values)), 1 - Math.max(...values));
  });
  return points.map((point) => point.map((value, axis) => round(value + allowed[axis])));
}

/** Where a new corner belongs in the list. Distances are in pixels, since the picture is not square. */
function placeFor({ points, tracing }, point, { width, height }) {
  if (points.length < 3) return points.length;
  const [[x, y], ...corners] = [point, ...points].map(([x, y]) => [x * width, y * height]);
  const sides = corners.map(([ax, ay], index) => {
    const [bx, by] = corners[(index + 1) % corners.length];
    const along = ((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / ((bx - ax) ** 2 + (by - ay) ** 2 || 1);
    // Stopping just short of each end settles the tie between the two sides of the nearest corner.
    const share = Math.min(Math.max(along, 0.01), 0.99);
    return Math.hypot(ax + share * (bx - ax) - x, ay + share * (by - ay) - y);
  });
  const nearest = Math.min(...sides);
  return tracing && nearest > EDGE_PX ? points.length : sides.indexOf(nearest) + 1;
}

const removeCorner = ({ draft, change }, corner) => change({ points: draft.points.toSpliced(corner, 1), chosen: null });

export function SketchLayer({ sketch }) {
  const [{ draft }, layer, press] = [sketch, useRef(null), useRef(null)];
  const { kind, points } = draft;

  /** `grip` is a corner's index, null for the whole shape, or undefined for the bare picture. */
  const hold = (grip) => (event) => {
    event.stopPropagation();
    if (!event.isPrimary || event.button) return;
    press.current = { grip, points, x: event.clientX, y: event.clientY, hasMoved: false };
    layer.current.setPointerCapture(event.pointerId);
  };

  function drag({ clientX, clientY, isPrimary }) {
    const [held, { width, height }] = [press.current, layer.current.getBoundingClientRect()];
    if (!held || !isPrimary || (!held.hasMoved && Math.hypot(clientX - held.x, clientY - held.y) < TAP_PX)) return;
    const shift = [(clientX - held.x) / width, (clientY - held.y) / height];
    const apply = held.hasMoved ? sketch.adjust : sketch.change;
    held.hasMoved = true;
    if (held.grip !== undefined)
      apply({ points: moved(held.points, held.grip, shift), chosen: held.grip, tracing: false });
  }

  function release() {
    const [held, box] = [press.current, layer.current.getBoundingClientRect()];
    press.current = null;
    if (!held || held.hasMoved) return;
    if (Number.isInteger(held.grip)) return sketch.adjust({ chosen: held.grip });
    if (kind === "lines" && isComplete(draft)) return;
    const point = [snap((held.x - box.left) / box.width), snap((held.y - box.top) / box.height)];
    const place = placeFor(draft, point, box);
    sketch.change({ points: points.toSpliced(place, 0, point), chosen: place });
  }

  const onKeyDown = (grip) => (event) => {
    const nudge = NUDGES[event.key]?.map((step) => step * NUDGE);
    if (nudge) sketch.change({ points: moved(points, grip, nudge), chosen: grip });
    else if (grip !== null && ["Delete", "Backspace"].includes(event.key)) removeCorner(sketch, grip);
    else return;
    event.preventDefault();
  };

  function handle([x, y], grip) {
    const [label, look] =
      grip === null ? ["The whole line", "whole"] : [`Corner ${grip + 1}`, grip === draft.chosen ? "chosen" : ""];
    const style = { left: percent(x), top: percent(y) };
    return html`
      <${Button} kind="handle ${look}" aria-label=${label} style=${style} onPointerDown=${hold(grip)}
        onKeyDown=${onKeyDown(grip)} />
    `;
  }

  function body() {
    if (kind === "lines")
      return handle(
        [0, 1].map((axis) => (points[0][axis] + points[1][axis]) / 2),
        null,
      );
    const clipPath = `polygon(${points.map((point) => point.map(percent).join(" ")).join()})`;
    return html`<div class="body" style=${{ clipPath }} onPointerDown=${hold(null)} />`;
  }

  return html`<div ref=${layer} class="sketch" onPointerDown=${hold(undefined)} onPointerMove=${drag}
    onPointerUp=${release}
    onPointerCancel=${() => (press.current = null)}>
    ${isComplete(draft) && body()}${points.map(handle)}
  </div>`;
}

export function SketchTools({ sketch }) {
  const { kind, points, past, chosen } = sketch.draft;

  function undoOnControlZ(event) {
    if (event.key === "z" && (event.ctrlKey || event.metaKey) && !event.target.matches("input")) sketch.undo();
  }

  useTask((signal) => addEventListener("keydown", undoOnControlZ, { signal }), []);
  return html`<div class="actions">
    <${Button} disabled=${!past.length} onClick=${sketch.undo}>Undo<//>
    ${
      kind === "zones"
        ? html`<${Button} disabled=${chosen === null} onClick=${() => removeCorner(sketch, chosen)}>Remove corner<//>`
        : html`
          <${Button} disabled=${points.length < 2}
            onClick=${() => sketch.change({ points: points.toReversed(), chosen: null })}>Swap in and out<//>
        `
    }
    <${Button} disabled=${!points.length} onClick=${() => sketch.change({ points: [], chosen: null, tracing: true })}>
      Clear
    <//>
  </div>`;
}
