"""A source's photos, decoded once into pyramids that are kept in one file and read into memory."""

import pickle
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from detector.arrays import Bytes, Floats
from detector.training.network.boxes import sizes
from detector.training.sources import Photo, as_boxes

_ENOUGH_PERSON = 112
"""A photo is shrunk until its smallest person has this size, within the limits on its longer side."""
_LONGER_SIDE = (352, 720)
_COARSEST_SIDE = 96


@dataclass(frozen=True, eq=False)
class Picture:
    """A photo, whose boxes stay in its own pixels, with that photo's size and its copies from fine to coarse."""

    photo: Photo
    width: int
    height: int
    levels: list[Bytes]
    decoys: Floats = field(default_factory=lambda: as_boxes([]))
    """Boxes on its background that the steering cascade takes for people."""


@dataclass(frozen=True)
class _Entry:
    path: Path
    width: int
    height: int
    shapes: list[tuple[int, ...]]


def write_album(photos: Iterable[Photo], excluded: Callable[[Bytes], bool], file: Path) -> None:
    """Decode the photos into `file`, but for those that are `excluded`. The file appears only once it is whole."""
    entries = []
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_suffix(".partial")
    with partial.open("wb") as out:
        for photo in photos:
            pixels = photo.read()
            levels = _pyramid(pixels, photo)
            if not excluded(levels[0]):
                out.writelines(level.tobytes() for level in levels)
                entries.append(_Entry(photo.path, pixels.shape[1], pixels.shape[0], [level.shape for level in levels]))
    file.with_suffix(".index").write_bytes(pickle.dumps(entries))
    partial.replace(file)


def read_album(photos: Iterable[Photo], file: Path) -> list[Picture]:
    """Those of the photos that `file` holds."""
    by_path = {photo.path: photo for photo in photos}
    pixels = np.fromfile(file, np.uint8)
    pictures, start = [], 0
    for entry in _entries(file):
        levels = []
        for shape in entry.shapes:
            end = start + int(np.prod(shape))
            levels.append(pixels[start:end].reshape(shape))
            start = end
        pictures.append(Picture(by_path[entry.path], entry.width, entry.height, levels))
    return pictures


def paths_in(file: Path) -> set[Path]:
    """The photos that `file` holds, without reading their pixels."""
    return {entry.path for entry in _entries(file)}


def _entries(file: Path) -> list[_Entry]:
    entries: list[_Entry] = pickle.loads(file.with_suffix(".index").read_bytes())
    return entries


def _pyramid(pixels: Bytes, photo: Photo) -> list[Bytes]:
    side = max(pixels.shape[:2])
    wanted = side * _ENOUGH_PERSON / sizes(photo.boxes).min(initial=np.inf)
    zoom = float(np.clip(wanted, *_LONGER_SIDE)) / side
    levels = [pixels if zoom > 0.9 else _shrink(pixels, zoom)]
    while max(levels[-1].shape) > _COARSEST_SIDE:
        levels.append(_shrink(levels[-1], 0.5))
    return levels


def _shrink(pixels: Bytes, zoom: float) -> Bytes:
    size = [max(2, round(side * zoom)) for side in pixels.shape[1::-1]]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
