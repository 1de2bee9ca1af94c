// Placing and dragging a shape's corners on the picture, by mouse or by finger.

import { paintHandles, paintLine, paintZone } from "./paint.js";

const GRAB_PX = 18;
const SNAP = 0.015; // this near the picture's edge is on it

const snap = (value) => (value < SNAP ? 0 : value > 1 - SNAP ? 1 : Number(value.toFixed(4)));

export class Sketch {
  #held = -1;
  #listening = new AbortController();

  /** `kind` is "zones" or "lines"; `original` is the shape being changed, if any. */
  constructor(viewer, kind, original) {
    Object.assign(this, { viewer, kind, points: structuredClone(original?.polygon ?? original?.points ?? []) });
    viewer.replaced = (list, shape) => list === kind && shape.id === original?.id;
    viewer.overlay = (view) => this.#paint(view);
    viewer.element.classList.add("drawing");
    const options = { signal: this.#listening.signal };
    viewer.canvas.addEventListener("pointerdown", (event) => this.#press(event), options);
    viewer.canvas.addEventListener("pointermove", (event) => this.#drag(event), options);
    for (const end of ["pointerup", "pointercancel"])
      viewer.canvas.addEventListener(end, () => (this.#held = -1), options);
    viewer.paint();
  }

  get isComplete() {
    return this.points.length >= (this.kind === "zones" ? 3 : 2);
  }

  undo() {
    this.points.pop();
    this.viewer.paint();
  }

  flip() {
    this.points.reverse();
    this.viewer.paint();
  }

  close() {
    this.#listening.abort();
    Object.assign(this.viewer, { replaced: () => false, overlay: () => {} });
    this.viewer.element.classList.remove("drawing");
    this.viewer.paint();
  }

  #place({ clientX, clientY }) {
    const { left, top, width, height } = this.viewer.canvas.getBoundingClientRect();
    return [snap((clientX - left) / width), snap((clientY - top) / height)];
  }

  #press(event) {
    const [[x, y], { clientWidth, clientHeight }] = [this.#place(event), this.viewer.canvas];
    this.#held = this.points.findIndex(
      ([px, py]) => Math.hypot((px - x) * clientWidth, (py - y) * clientHeight) < GRAB_PX,
    );
    if (this.#held < 0 && (this.kind === "zones" || !this.isComplete)) this.#held = this.points.push([x, y]) - 1;
    this.viewer.canvas.setPointerCapture(event.pointerId);
    this.viewer.paint();
  }

  #drag(event) {
    if (this.#held < 0) return;
    this.points[this.#held] = this.#place(event);
    this.viewer.paint();
  }

  #paint(view) {
    if (this.kind === "zones") paintZone(view, { polygon: this.points });
    else paintLine(view, { points: this.points });
    paintHandles(view, this.points);
  }
}
