// The view library, and the hooks of our own. A value in a template only ever becomes text, never markup.

import { every } from "./api.js";
import { useEffect, useState } from "./vendor-hooks.js";
import htm from "./vendor-htm.js";
import { h } from "./vendor-preact.js";

export { useEffect, useLayoutEffect, useRef, useState, useContext, useId } from "./vendor-hooks.js";
export { createContext, render } from "./vendor-preact.js";

export const html = htm.bind(h);

/** Run `start(signal)` after the first render, and anew when `inputs` change, which aborts the last signal. */
export function useTask(start, inputs) {
  useEffect(() => {
    const running = new AbortController();
    start(running.signal);
    return () => running.abort();
  }, inputs);
}

/**
 * The latest value of `read()`, and a function that reads it now. After `inputs` change, the value is null until it
 * has been read again, unless `keepsLast`.
 */
export function usePolled(read, everyMs, inputs = [], { keepsLast = false } = {}) {
  const [key, [latest, setLatest], [round, setRound]] = [JSON.stringify(inputs), useState(null), useState(0)];
  useTask(
    (signal) =>
      every(everyMs, signal, async () => {
        const value = await read();
        if (!signal.aborted) setLatest({ key, value });
      }),
    [key, round],
  );
  return [latest && (keepsLast || latest.key === key) ? latest.value : null, () => setRound((round) => round + 1)];
}

/** The width of the element in `ref`, or 0 until it is laid out. */
export function useWidth(ref) {
  const [width, setWidth] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.round(entry.contentRect.width)));
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return width;
}
