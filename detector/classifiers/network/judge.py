"""Runs a fully convolutional detector over planned crops, side by side in strips."""

import math

import cv2
import numpy as np

from detector.arrays import Doubles
from detector.classifiers.network.render import GREY, render
from detector.classifiers.network.sightings import CELL, objects_among, sightings_in
from detector.frame import Frame
from detector.inference import open_session

_ALIGN = 16  # a strip's sides are multiples of this
_MIRRORED_CHANNELS = np.array([0, 3, 2, 1, 4])
_RUN_PIXELS = 3500  # a crop grows by up to this many to join a strip
_MAX_STRIP_PIXELS = 60_000  # a longer strip's features would fall out of the cache

Strip = list[tuple[float, float, float, float, float]]
"""For each crop: its first and last column, its corner in the frame, and its zoom."""


class Network:
    """Maps `pixels` (1, H, W, 3), RGB bytes, to `cells` (1, H/8, W/8, 5).

    A cell holds a logit, then the distances from its centre to a box's left, top, right and bottom.
    """

    def __init__(self, onnx: bytes, threads: int) -> None:
        try:
            self._session = open_session(onnx, threads)
            cells = self._session.run(["cells"], {"pixels": np.zeros((1, 32, 32, 3), np.uint8)})[0]
        except Exception as error:  # onnxruntime's errors have no narrower base
            raise ValueError(f"its network does not run: {str(error).splitlines()[0]}") from error
        if cells.shape != (1, 4, 4, 5) or cells.dtype != np.float32:
            raise ValueError(f"its network gives {cells.dtype} {cells.shape}, not float32 (1, 4, 4, 5)")

    def look(self, frame: Frame, crops: Doubles, *, mirrored: bool) -> tuple[Doubles, Doubles]:
        """The boxes (n, 4) and scores of the objects in `crops`."""
        sightings = [self._run(frame, height, strip, mirrored) for height, strip in _strips(crops)]
        return objects_among(np.concatenate([np.empty((0, 6)), *sightings]), crops)

    def _run(self, frame: Frame, height: int, strip: Strip, mirrored: bool) -> Doubles:
        pixels = np.full((1, height, _round_up(strip[-1][1], _ALIGN), 3), GREY, np.uint8)
        for start, stop, left, top, zoom in strip:
            render(frame, left, top, zoom, pixels[0], int(start), int(stop))
        cells = self._session.run(None, {"pixels": cv2.flip(pixels[0], 1)[None] if mirrored else pixels})[0][0]
        cells = cells[:, ::-1].take(_MIRRORED_CHANNELS, axis=2) if mirrored else cells
        return sightings_in(cells, np.array(strip, float), frame.width, frame.height)


def _strips(crops: Doubles) -> list[tuple[int, Strip]]:
    """Crops of much the same height go side by side, since each run has a fixed cost. Growing one only adds context."""
    strips: list[tuple[int, Strip]] = []
    for left, top, right, bottom, zoom in sorted(crops.tolist(), key=lambda crop: (crop[1] - crop[3]) * crop[4]):
        width, needed = _round_up((right - left) * zoom, CELL), _round_up((bottom - top) * zoom, _ALIGN)
        height, start = (strips[-1][0], strips[-1][1][-1][1]) if strips else (0, 0)
        if not strips or (height - needed) * width > _RUN_PIXELS or (start + width) * height > _MAX_STRIP_PIXELS:
            strips.append((needed, []))
            height, start = needed, 0
        corner = (left + right - width / zoom) / 2, (top + bottom - height / zoom) / 2
        strips[-1][1].append((start, start + width, *corner, zoom))
    return strips


def _round_up(length: float, multiple: int) -> int:
    """A pixel's slack keeps a rounding error from costing a whole multiple."""
    return max(math.ceil((length - 1) / multiple), 1) * multiple
