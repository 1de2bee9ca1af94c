"""The motion prior: where the picture has lately changed, after allowing for the camera's sway and for the light."""

import math

import cv2
import numpy as np

from detector.arrays import Bytes, Doubles, Floats, kernel
from detector.frame import Frame

_CELLS_PER_OBJECT = 5  # at least this many cells span the smallest object
_REFERENCE_S = 0.9  # how long one frame serves for comparison, so that slow movement adds up
_MEMORY = 3  # updates for which a change counts as recent
# A change is this many grey levels, or this many times the median difference, up to the limit that noise can explain.
_LEAST_CHANGE, _NOISE_MULTIPLE, _MOST_NOISE = 5.0, 5.0, 12.0
# To that comes a share of the contrast around the cell. It is higher after a sway, when edges never quite match.
_EDGE_SHARE, _SWAYED_EDGE_SHARE = 0.12, 0.3
_MOST_SWAY = 3.0  # cells
_SAMPLES = 900


class Motion:
    """Compares frames with a recent one. Until there are two, nothing has moved."""

    def __init__(self, min_size: float) -> None:
        self._octave = max(math.floor(math.log2(min_size / _CELLS_PER_OBJECT)), 0)
        self._reference: Bytes | None = None
        self._reference_s = 0.0
        self._recent: Bytes = np.zeros((0, 0), np.uint8)  # for each cell, the updates until its change is forgotten
        self._sums = np.zeros((2, 2), np.int32)

    @property
    def is_still(self) -> bool:
        return not self._sums[-1, -1]

    def update(self, frame: Frame, now_s: float) -> None:
        now = frame.plane(0, self._octave)
        if self._reference is None:
            self._recent = np.zeros_like(now)
        else:
            changed = _changed(self._reference, now, _fit(self._reference, now), self._recent)
            self._sums = np.asarray(cv2.integral(changed), np.int32)
        if self._reference is None or now_s - self._reference_s > _REFERENCE_S:
            self._reference, self._reference_s = now.copy(), now_s

    def share(self, windows: Floats) -> Floats:
        """The lately changed share of the middle of each window."""
        return _share(self._sums, windows, 0.5**self._octave)


@kernel
def _fit(reference: Bytes, now: Bytes) -> Doubles:
    """The shift (x, y) of `now`, the gain and offset of its light, and the median difference that these leave.

    Gauss-Newton steps on a sparse grid of cells (Lucas and Kanade), in which moving things weigh little.
    """
    rows, columns = reference.shape
    edge, step = int(_MOST_SWAY) + 2, max(int(np.sqrt(reference.size / _SAMPLES)), 1)
    fit = np.array([0.0, 0.0, 1.0, 0.0, 2 * _MOST_NOISE])
    if min(rows, columns) <= 2 * edge:
        return np.array([0.0, 0.0, 1.0, now.mean() - reference.mean(), 0.0])
    differences, slopes = np.empty((rows // step + 1) * (columns // step + 1)), np.ones(4)
    for _ in range(5):
        normal, wanted, count = np.eye(4), np.zeros(4), 0
        left, top, right_share, lower_share = _split(fit[0], fit[1])
        for y in range(edge, rows - edge, step):
            for x in range(edge, columns - edge, step):
                upper = (1 - right_share) * now[y + top, x + left] + right_share * now[y + top, x + left + 1]
                lower = (1 - right_share) * now[y + top + 1, x + left] + right_share * now[y + top + 1, x + left + 1]
                difference = (1 - lower_share) * upper + lower_share * lower - fit[2] * reference[y, x] - fit[3]
                slopes[0] = fit[2] * (np.float64(reference[y, x - 1]) - reference[y, x + 1]) / 2
                slopes[1] = fit[2] * (np.float64(reference[y - 1, x]) - reference[y + 1, x]) / 2
                slopes[2] = reference[y, x]
                weight = 1 / (1 + (difference / (3 * fit[4] + 2)) ** 2)
                for i in range(4):
                    wanted[i] += weight * slopes[i] * difference
                    for j in range(4):
                        normal[i, j] += weight * slopes[i] * slopes[j]
                differences[count] = abs(difference)
                count += 1
        change = _solve(normal, wanted)
        fit[:4] += change
        fit[:2], fit[4] = np.minimum(np.maximum(fit[:2], -_MOST_SWAY), _MOST_SWAY), np.median(differences[:count])
        if max(abs(change[0]), abs(change[1])) < 0.02 and abs(change[3] + 128 * change[2]) < 0.5:
            break
    return fit


@kernel
def _solve(matrix: Doubles, vector: Doubles) -> Doubles:
    """Gauss-Jordan elimination, in place, for a positive definite `matrix`. numba's own solver needs SciPy."""
    for pivot in range(len(vector)):
        for row in range(len(vector)):
            if row != pivot:
                factor = matrix[row, pivot] / matrix[pivot, pivot]
                matrix[row] -= factor * matrix[pivot]
                vector[row] -= factor * vector[pivot]
    solution: Doubles = vector / np.diag(matrix)
    return solution


@kernel
def _split(x: float, y: float) -> tuple[int, int, np.float32, np.float32]:
    """A shift's whole cells, and its fractions of a cell."""
    return math.floor(x), math.floor(y), np.float32(x - math.floor(x)), np.float32(y - math.floor(y))


@kernel
def _changed(reference: Bytes, now: Bytes, fit: Doubles, recent: Bytes) -> Bytes:
    """Ones where a change is recent. It ages the countdowns in `recent`, and restarts those of changed cells."""
    rows, columns = reference.shape
    left, top, right_share, lower_share = _split(fit[0], fit[1])
    gain, offset = np.float32(fit[2]), np.float32(fit[3])
    least = np.float32(min(max(_NOISE_MULTIPLE * fit[4], _LEAST_CHANGE), _MOST_NOISE))
    swayed = min(4 * max(abs(fit[0]), abs(fit[1])), 1.0)
    edge_share = np.float32(_EDGE_SHARE + swayed * (_SWAYED_EDGE_SHARE - _EDGE_SHARE))
    first, end = max(-left, 1), min(columns - 1 - left, columns - 1)
    countdowns = recent.reshape(-1)
    for i in range(len(countdowns)):
        countdowns[i] -= countdowns[i] > 0
    for y in range(max(-top, 1), min(rows - 1 - top, rows - 1)):
        upper, lower = now[y + top, first + left :], now[y + top + 1, first + left :]
        above, below, level, out = (
            reference[y - 1, first:],
            reference[y + 1, first:],
            reference[y, first - 1 :],
            recent[y, first:],
        )
        for x in range(end - first):
            high = np.float32(upper[x]) + right_share * (np.float32(upper[x + 1]) - np.float32(upper[x]))
            low = np.float32(lower[x]) + right_share * (np.float32(lower[x + 1]) - np.float32(lower[x]))
            middle = np.float32(level[x + 1])
            difference = high + lower_share * (low - high) - gain * middle - offset
            contrast = max(abs(np.float32(level[x]) - middle), abs(np.float32(level[x + 2]) - middle))
            contrast += max(abs(np.float32(above[x]) - middle), abs(np.float32(below[x]) - middle))
            out[x] = max(out[x], np.uint8(_MEMORY * (abs(difference) > least + edge_share * contrast)))
    return np.minimum(recent, np.uint8(1))


@kernel
def _share(sums: np.typing.NDArray[np.int32], windows: Floats, scale: float) -> Floats:
    shares, rows, columns = np.zeros(len(windows), np.float32), sums.shape[0] - 1, sums.shape[1] - 1
    if sums[rows, columns] == 0:
        return shares
    log_size, size = np.nan, 0.0
    for i in range(len(windows)):
        if windows[i, 2] != log_size:
            log_size, size = windows[i, 2], np.exp(windows[i, 2]) * scale
        x, y = windows[i, 0] * scale, windows[i, 1] * scale
        left, top = int(min(max(x - 0.2 * size, 0.0), columns - 1)), int(min(max(y - 0.45 * size, 0.0), rows - 1))
        right, bottom = int(min(max(x + 0.2 * size, left) + 1, columns)), int(min(max(y + 0.45 * size, top) + 1, rows))
        changed = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
        shares[i] = changed / ((right - left) * (bottom - top))
    return shares
