"""What a mode looks like: a luma patch, to follow it between looks, and colours, to tell it from others."""

from typing import NamedTuple, Self

import numpy as np

from detector.arrays import Bytes, Doubles, Floats, kernel
from detector.frame import Frame
from detector.sampling import column_taps, sample_row
from tracking.belief import COLOUR_COUNT, PATCH_SHAPE, Belief

OCTAVES = 4

_PATCH_SPAN = (0.9, 0.6)  # of the box's height and width: its rim is mostly background
_FEATURELESS = 2.0  # a patch with less variance would fit anywhere, and so fits nowhere
_REACH = (2, 5)  # patch samples searched up and down, and to each side


class Views(NamedTuple):
    """The planes that kernels sample: luma by octave, and chroma at octave 1."""

    luma: tuple[Bytes, ...]
    u: Bytes
    v: Bytes

    @classmethod
    def of(cls, frame: Frame) -> Self:
        return cls(tuple(frame.plane(0, octave) for octave in range(OCTAVES)), frame.plane(1, 1), frame.plane(2, 1))

    def colours(self, boxes: Doubles) -> Floats:
        """(n, COLOUR_COUNT): mean Y, U and V in four stripes down the middle of each box."""
        return _colours(boxes, self.luma[1], self.u, self.v)


@kernel
def fit_patch(patch: Floats, luma: tuple[Bytes, ...], window: Doubles, log_aspect: float) -> tuple[float, float, float]:
    """Where `patch` fits best close to `window`, and its mismatch there as a share of its own variance."""
    region = np.empty((PATCH_SHAPE[0] + 2 * _REACH[0], PATCH_SHAPE[1] + 2 * _REACH[1]), np.float32)
    costs = np.empty((2 * _REACH[0] + 1, 2 * _REACH[1] + 1), np.float32)
    step_x, step_y = _sample_luma(luma, window, log_aspect, region)
    _compare(region, patch, costs)
    row, column = divmod(int(np.argmin(costs)), costs.shape[1])
    x = window[0] + (_vertex(costs[row], column) - _REACH[1]) * step_x
    y = window[1] + (_vertex(costs[:, column], row) - _REACH[0]) * step_y
    variance = patch.var()
    return x, y, costs[row, column] / (variance + 30) if variance > _FEATURELESS else np.inf


@kernel
def remember(belief: Belief, luma: tuple[Bytes, ...], now_s: float) -> None:
    """Take a fresh patch of each mode that was just seen."""
    patch = np.empty(PATCH_SHAPE, np.float32)
    for mode in belief:
        if mode.seen_s == now_s:
            _sample_luma(luma, mode.mean, mode.log_aspect, patch)
            mode.patch[:] = patch
            mode.mismatch = 0.0


@kernel
def _colours(boxes: Doubles, y: Bytes, u: Bytes, v: Bytes) -> Floats:
    colours, samples = np.empty((len(boxes), COLOUR_COUNT), np.float32), np.empty((12, 4), np.float32)
    for i in range(len(boxes)):
        x1, y1, x2, y2 = boxes[i] / 2
        for channel, plane in enumerate((y, u, v)):
            _sample(plane, (x1 + x2) / 2, (y1 + y2) / 2, (x2 - x1) / 10, (y2 - y1) / 15, samples)
            for stripe in range(4):
                # Chroma varies far less than luma, and says more about clothes.
                colours[i, 3 * stripe + channel] = samples[3 * stripe : 3 * stripe + 3].mean() * (3 if channel else 1)
    return colours


@kernel
def _sample_luma(luma: tuple[Bytes, ...], mean: Doubles, log_aspect: float, out: Floats) -> tuple[float, float]:
    """Sample around a window at the spacing of its patch, and return that spacing in pixels."""
    step_x = np.exp(mean[2] + min(log_aspect, 0.0)) * _PATCH_SPAN[1] / PATCH_SHAPE[1]
    step_y = np.exp(mean[2] - max(log_aspect, 0.0)) * _PATCH_SPAN[0] / PATCH_SHAPE[0]
    octave = min(max(int(np.log2(max(step_x, step_y))), 0), OCTAVES - 1)
    scale = 0.5**octave
    _sample(luma[octave], mean[0] * scale, mean[1] * scale, step_x * scale, step_y * scale, out)
    return step_x, step_y


@kernel
def _sample(plane: Bytes, x: float, y: float, step_x: float, step_y: float, out: Floats) -> None:
    """Bilinear samples on a grid centred at (x, y)."""
    rows, columns = out.shape
    taps, weights = column_taps(x - columns / 2 * step_x, step_x, columns, plane.shape[1])
    line = np.empty(int(columns * step_x) + 4, np.float32)
    for row in range(rows):
        sample_row(plane, y + (row - (rows - 1) / 2) * step_y, taps, weights, line, out[row])


@kernel
def _compare(region: Floats, patch: Floats, costs: Floats) -> None:
    """The variance of the difference at each shift, which a change of brightness leaves alone.

    With the patch's rows spaced as the region's, each shift is one flat loop, which the compiler vectorises.
    """
    width = region.shape[1]
    spaced, mask = np.zeros((len(patch), width), np.float32), np.zeros((len(patch), width), np.float32)
    spaced[:, : PATCH_SHAPE[1]], mask[:, : PATCH_SHAPE[1]] = patch, 1
    wanted, counts, flat = spaced.ravel(), mask.ravel(), region.ravel()
    for down in range(costs.shape[0]):
        for across in range(costs.shape[1]):
            total = squares = np.float32(0)
            start = np.uint64(down * width + across)
            for i in range(len(wanted) - width + PATCH_SHAPE[1]):
                difference = (flat[start + np.uint64(i)] - wanted[i]) * counts[i]
                total += difference
                squares += difference * difference
            costs[down, across] = squares / patch.size - (total / patch.size) ** 2


@kernel
def _vertex(costs: Floats, best: int) -> float:
    """The minimum of the parabola through `best` and its neighbours."""
    if best == 0 or best == len(costs) - 1:
        return float(best)
    bend = costs[best - 1] - 2 * costs[best] + costs[best + 1]
    return best + float((costs[best - 1] - costs[best + 1]) / (2 * bend + 1e-6))
