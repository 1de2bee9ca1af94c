"""A source's photos, decoded once into pyramids in one file. It is mapped, so a large one need not fit in memory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from detector.arrays import Bytes, Floats
from detector.files import whole_file
from detector.training.boxes import sizes
from detector.training.progress import progress
from detector.training.sources import Photo, as_boxes

_ENOUGH_SIZE = 112
"""A photo is shrunk until its smallest object has this size, within the limits on its longer side."""
_LONGER_SIDE = (416, 720)
_LEAST_MEDIAN_SIZE = 48
"""It stays larger than that if half of its objects would otherwise fall below this size."""
_COARSEST_SIDE = 96
_HEADER_BYTES = 16


@dataclass(frozen=True, eq=False)
class Pyramid:
    """A photo, whose boxes stay in its own pixels, with that photo's size and its copies from fine to coarse."""

    photo: Photo
    width: int
    height: int
    levels: list[Bytes]
    decoys: Floats = field(default_factory=lambda: as_boxes([]))
    """Boxes on its background that the steering network takes for objects."""


def open_pyramids(photos: Sequence[Photo], file: Path) -> list[Pyramid]:
    """Writes `file` if it is not there. It holds, for each photo, two sizes (its own and its copy's) and the pixels."""
    if not file.exists():
        _write(photos, file)
    rest, pyramids = np.asarray(np.memmap(file, np.uint8, "c")), []
    for photo in photos:
        height, width, rows, columns = rest[:_HEADER_BYTES].view(np.int32).tolist()
        rest, levels = rest[_HEADER_BYTES:], []
        for shape in _shapes(rows, columns):
            levels.append(rest[: math.prod(shape)].reshape(shape))
            rest = rest[math.prod(shape) :]
        pyramids.append(Pyramid(photo, width, height, levels))
    return pyramids


def _write(photos: Sequence[Photo], file: Path) -> None:
    with whole_file(file) as out:
        for photo in progress(photos, "decoding"):
            pixels = photo.read()
            zoom = _zoom(max(pixels.shape[:2]), sizes(photo.boxes))
            shapes = _shapes(*(max(2, round(side * zoom)) for side in pixels.shape[:2]))
            out.write(np.array([*pixels.shape[:2], *shapes[0][:2]], np.int32).tobytes())
            for rows, columns, _ in shapes:
                pixels = np.asarray(cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)
                out.write(pixels.tobytes())


def _zoom(side: int, object_sizes: Floats) -> float:
    zoom = _LONGER_SIDE[1] / side  # an empty photo keeps its fine clutter
    if len(object_sizes):
        zoom = float(np.clip(side * _ENOUGH_SIZE / object_sizes.min(), *_LONGER_SIDE)) / side
        zoom = max(zoom, _LEAST_MEDIAN_SIZE / float(np.median(object_sizes)))
    return 1.0 if zoom > 0.9 else zoom


def _shapes(rows: int, columns: int) -> list[tuple[int, int, int]]:
    """No side is below 2, which resampling needs."""
    coarser = _shapes(max(2, rows // 2), max(2, columns // 2)) if max(rows, columns) > _COARSEST_SIDE else []
    return [(rows, columns, 3), *coarser]
