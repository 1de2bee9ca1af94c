"""Resamples a crop from a frame's YUV planes straight into a network's input: RGB, and a fourth byte that is unused."""

import math

import numpy as np

from detector.arrays import Bytes, kernel
from detector.frame import Frame
from detector.sampling import column_taps, sample_row

GREY = 114  # beyond the frame


def render(frame: Frame, left: float, top: float, zoom: float, strip: Bytes, start: int, stop: int) -> None:
    """Draw columns `start` to `stop` of `strip` (height, width, 4), from the frame's point (`left`, `top`) on.

    What lies outside the frame is left as it is.
    """
    # Bilinear samples alias when they are two pixels apart or more.
    octave = max(math.floor(0.2 - math.log2(zoom)), 0)
    planes = frame.plane(0, octave), frame.plane(1, octave + 1), frame.plane(2, octave + 1)
    scale = 0.5**octave
    first, last = max(round(-left * zoom), 0), min(round((frame.width - left) * zoom), stop - start)
    rows = max(round(-top * zoom), 0), min(round((frame.height - top) * zoom), len(strip))
    if first < last:
        _draw(
            *planes, (left + first / zoom) * scale, top * scale, scale / zoom, strip, start + first, last - first, *rows
        )


@kernel
def _draw(
    y: Bytes,
    u: Bytes,
    v: Bytes,
    left: float,
    top: float,
    step: float,
    strip: Bytes,
    start: int,
    count: int,
    first_row: int,
    last_row: int,
) -> None:
    """Chroma is sampled once for each square of four pixels."""
    pairs = (count + 1) // 2
    luma_taps, luma_weights = column_taps(left, step, count, y.shape[1])
    chroma_taps, chroma_weights = column_taps(left / 2, step, pairs, u.shape[1])
    line = np.empty(int(count * step) + 6, np.float32)
    luma, chroma = np.empty(count, np.float32), np.empty((2, pairs), np.float32)
    tints = np.empty((3, 2 * pairs), np.float32)
    red, green, blue, cb, cr = tints[0], tints[1], tints[2], chroma[0], chroma[1]
    for row in range(first_row, last_row):
        if (row - first_row) % 2 == 0:
            sample_row(u, (top + (row + 1) * step) / 2, chroma_taps, chroma_weights, line, cb)
            sample_row(v, (top + (row + 1) * step) / 2, chroma_taps, chroma_weights, line, cr)
            # Limited-range BT.601, with the offsets of Y, U and V and a half for rounding folded in.
            for x in range(pairs):
                red[2 * x] = red[2 * x + 1] = np.float32(1.596) * cr[x] - np.float32(222.4)
            for x in range(pairs):
                green[2 * x] = green[2 * x + 1] = (
                    np.float32(136.1) - np.float32(0.392) * cb[x] - np.float32(0.813) * cr[x]
                )
            for x in range(pairs):
                blue[2 * x] = blue[2 * x + 1] = np.float32(2.017) * cb[x] - np.float32(276.3)
        sample_row(y, top + (row + 0.5) * step, luma_taps, luma_weights, line, luma)
        out = strip[row].reshape(-1).view(np.uint32)[start:]
        for x in range(count):
            grey = np.float32(1.164) * luma[x]
            out[x] = _byte(grey + red[x]) | _byte(grey + green[x]) << 8 | _byte(grey + blue[x]) << 16


@kernel
def _byte(value: np.float32) -> np.int32:
    value = value if value > np.float32(0) else np.float32(0)
    return np.int32(value if value < np.float32(255) else np.float32(255))
