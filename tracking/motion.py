"""The motion prior: where the picture has just changed."""

import math

import cv2
import numpy as np

from detector.arrays import Bytes, Floats, kernel
from detector.frame import Frame

_CELLS_PER_OBJECT = 6  # at least this many cells span the smallest object
_CHANGE = 5  # grey levels, in cells whose averaging has removed most noise


class Motion:
    """Compares each frame with the last. Until there are two, nothing has moved."""

    def __init__(self, min_size: float) -> None:
        self._octave = max(math.floor(math.log2(min_size / _CELLS_PER_OBJECT)), 0)
        self._last: Bytes | None = None
        self._sums = np.zeros((2, 2), np.int32)

    def update(self, frame: Frame) -> None:
        now = frame.plane(0, self._octave)
        changed = _changed(now if self._last is None else self._last, now)
        self._sums, self._last = np.asarray(cv2.integral(changed), np.int32), now.copy()

    def share(self, windows: Floats) -> Floats:
        """The changed share of the middle of each window."""
        return _share(self._sums, windows, 0.5**self._octave)


@kernel
def _changed(last: Bytes, now: Bytes) -> Bytes:
    """The mean change is a change of light or exposure, and is discounted."""
    before, after, drift = last.ravel(), now.ravel(), 0
    for i in range(len(after)):
        drift += int(np.int32(after[i]) - np.int32(before[i]))
    light, changed = np.int32(round(drift / len(after))), np.empty(len(after), np.uint8)
    for i in range(len(after)):
        changed[i] = abs(np.int32(after[i]) - np.int32(before[i]) - light) > _CHANGE
    return changed.reshape(now.shape)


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
