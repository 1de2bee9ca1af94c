"""What one camera has taught about where its objects are: motion, size by position, and the zones of interest."""

from collections.abc import Sequence

import cv2
import numpy as np

from detector.arrays import Bytes, Doubles, Floats, Mask, kernel
from detector.search.lattice import Lattice
from tracking.ground import Ground
from tracking.motion import Motion

_MOVING = 0.12  # the changed share of a window that counts as motion
_FOCUS_GRID = 64


class Priors:
    def __init__(self, lattice: Lattice) -> None:
        self._width, self._height = lattice.width, lattice.height
        self.motion, self.ground = Motion(lattice.min_size), Ground(lattice.width, lattice.height)
        self._focus: Bytes = np.zeros((_FOCUS_GRID, _FOCUS_GRID), np.uint8)

    def focus(self, polygons: Sequence[Doubles]) -> None:
        """Favour people whose feet are inside `polygons`, each (n, 2) in fractions of the frame."""
        self._focus[:] = 0
        for polygon in polygons:
            cv2.fillPoly(self._focus, [(np.asarray(polygon) * _FOCUS_GRID).astype(np.int32)], (1,))

    def in_focus(self, windows: Floats) -> Mask:
        return _feet_inside(self._focus, windows, self._width, self._height)

    def movement(self, windows: Floats) -> Floats:
        """From 0, where nothing has lately changed, to 1. Above a half, a window counts as moving."""
        return np.asarray(np.minimum(self.motion.share(windows) / (2 * _MOVING), 1), np.float32)


@kernel
def _feet_inside(mask: Bytes, windows: Floats, width: int, height: int) -> Mask:
    inside = np.zeros(len(windows), np.bool_)
    for i in range(len(windows) if mask.any() else 0):
        column, row = windows[i, 0] / width, (windows[i, 1] + np.exp(windows[i, 2]) / 2) / height
        inside[i] = mask[int(min(max(row, 0.0), 0.999) * len(mask)), int(min(max(column, 0.0), 0.999) * len(mask))]
    return inside
