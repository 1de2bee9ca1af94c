"""Runs a fully convolutional detector over planned crops, side by side in strips."""

import math

import cv2
import numpy as np

from detector.arrays import Doubles
from detector.classifiers.network.cells import CELL, CellNetwork
from detector.classifiers.network.exposure import lift_shadows
from detector.classifiers.network.render import GREY, render
from detector.classifiers.network.sightings import objects_among, sightings_in
from detector.frame import Frame

_ALIGN = 16  # a strip's sides are multiples of this
_MIRRORED_CHANNELS = np.array([0, 3, 2, 1, 4])
_RUN_PIXELS = 3500  # a crop grows by up to this many to join a strip
_MAX_STRIP_PIXELS = 60_000  # a longer strip's features would fall out of the cache

Strip = list[tuple[float, float, float, float, float]]
"""For each crop: its first and last column, its corner in the frame, and its zoom."""


class Judge:
    """The large network, which reads RGB."""

    def __init__(self, onnx: bytes, threads: int, channels: int) -> None:
        """With 4 `channels` it ignores the last."""
        self._network, self._channels = CellNetwork(onnx, threads, (32, 32, channels)), channels

    def look(self, frame: Frame, crops: Doubles, *, mirrored: bool) -> tuple[Doubles, Doubles]:
        """The boxes (n, 4) and scores of the objects in `crops`."""
        sightings = [self._run(frame, height, strip, mirrored) for height, strip in _strips(crops)]
        return objects_among(np.concatenate([np.empty((0, 6)), *sightings]), crops)

    def _run(self, frame: Frame, height: int, strip: Strip, mirrored: bool) -> Doubles:
        pixels = np.full((height, _round_up(strip[-1][1], _ALIGN), 4), GREY, np.uint8)
        for start, stop, left, top, zoom in strip:
            render(frame, left, top, zoom, pixels, int(start), int(stop))
            lift_shadows(pixels[:, int(start) : int(stop)])
        shown = cv2.flip(pixels, 1) if mirrored else pixels
        shown = cv2.cvtColor(shown, cv2.COLOR_RGBA2RGB) if self._channels == 3 else shown
        cells = self._network.cells(np.asarray(shown, np.uint8))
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
