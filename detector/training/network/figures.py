"""How each kind of object is cut out of its photos, and varied when it is pasted into a distant view."""

from dataclasses import dataclass
from functools import cache
from random import Random
from typing import ClassVar, Protocol

import cv2
import numpy as np

from detector.arrays import Bytes
from detector.training.network import toys
from detector.training.network.pasting import scrap, shrunk, trimmed, worker

_TOY_SHARE, _TOY_SCRAP_SHARE, _REPAINTED_SHARE, _HIDDEN_SHARE = 0.5, 0.75, 0.35, 0.4
_TOYS = 2500  # of machines, and as many of stores


class Figures(Protocol):
    """Cut-outs are RGBA, and sizes are longer sides."""

    grid: ClassVar[tuple[int, int]]
    """The columns and rows of objects that the segmenter is shown at once."""
    most_aspect: ClassVar[float]
    """The width / height of the widest box that is cut out."""
    room: ClassVar[float]
    """Each pasted object has this many squares of its size to itself."""
    scrap_share: ClassVar[float]
    """The chance of a scrap in each such room."""
    clutter_zooms: ClassVar[tuple[float, float]]
    """How far a photo is shrunk to make its clutter as fine as a distant site's."""

    def is_sound(self, cut_out: Bytes) -> bool:
        """Whether a mask has the build of a whole object."""

    def figure(self, cut_out: Bytes, size: float, random: Random) -> Bytes:
        """An object as a high camera sees it."""

    def scrap(self, texture: Bytes, size: float, random: Random) -> Bytes:
        """Something else of that size, which is pasted in the same way."""


@dataclass(frozen=True)
class Workers:
    grid: ClassVar[tuple[int, int]] = 8, 6
    most_aspect: ClassVar[float] = 1.1
    room: ClassVar[float] = 5
    scrap_share: ClassVar[float] = 0.3
    clutter_zooms: ClassVar[tuple[float, float]] = 0.3, 1.0

    def is_sound(self, cut_out: Bytes) -> bool:
        """A mask that is both wide and solid is a head and shoulders."""
        solidity, aspect = _solidity(cut_out), cut_out.shape[1] / len(cut_out)
        return solidity > 0.3 and (aspect < 0.5 or solidity < 0.6)

    def figure(self, cut_out: Bytes, size: float, random: Random) -> Bytes:
        return worker(cut_out, size, random)

    def scrap(self, texture: Bytes, size: float, random: Random) -> Bytes:
        return scrap(texture, size, random)


@dataclass(frozen=True)
class Machines:
    """Drawn toys stand in for some of the cut-outs. Most scraps are toys too, or being drawn would mean a machine."""

    grid: ClassVar[tuple[int, int]] = 5, 6
    most_aspect: ClassVar[float] = 3.0
    room: ClassVar[float] = 4
    scrap_share: ClassVar[float] = 0.6
    clutter_zooms: ClassVar[tuple[float, float]] = 0.15, 0.6

    def is_sound(self, cut_out: Bytes) -> bool:
        return 0.2 < _solidity(cut_out) < 0.9

    def figure(self, cut_out: Bytes, size: float, random: Random) -> Bytes:
        if random.random() < _TOY_SHARE:
            return _from_afar(_toy(random.randrange(_TOYS), is_machine=True), size, random)
        pixels = _from_afar(cut_out, size, random)
        return _repainted(pixels, random) if random.random() < _REPAINTED_SHARE else pixels

    def scrap(self, texture: Bytes, size: float, random: Random) -> Bytes:
        if random.random() < _TOY_SCRAP_SHARE:
            return _from_afar(_toy(random.randrange(_TOYS), is_machine=False), size * random.uniform(0.6, 1), random)
        return scrap(texture, size, random)


def _solidity(cut_out: Bytes) -> float:
    return float(cut_out[..., 3].mean() / 255)


@cache
def _toy(seed: int, *, is_machine: bool) -> Bytes:
    return toys.draw_toy(toys.MACHINES if is_machine else toys.STORES, Random(seed))


def _from_afar(cut_out: Bytes, size: float, random: Random) -> Bytes:
    """Foreshortened along either side, on a slope, and perhaps behind a heap or a hoarding."""
    rows, columns = cut_out.shape[:2]
    masked = cv2.bitwise_and(cut_out, cut_out, mask=cut_out[..., 3])
    across, slope = random.choice((-1, 1)) * random.uniform(0.7, 1.2), random.gauss(0, 0.16)
    linear = min(1.5 * size / max(rows, columns), 1) * np.array([[across, random.gauss(0, 0.08)], [slope, 1]])
    width, height = np.abs(linear) @ (columns, rows)
    offset = (np.array([width, height]) - linear @ (columns, rows)) / 2
    pixels = np.asarray(cv2.warpAffine(masked, np.column_stack([linear, offset]), (int(width), int(height))), np.uint8)
    if random.random() < _HIDDEN_SHARE:
        left, right = random.uniform(-0.7, 0.5) * width, random.uniform(0.5, 1.7) * width
        tops = [random.uniform(0.55, 0.9) * height for _ in range(2)]
        heap = np.array([(left, height), (left, tops[0]), (right, tops[1]), (right, height)], np.int32)
        cv2.fillConvexPoly(pixels, heap, (0, 0, 0, 0))
    pixels = trimmed(pixels)
    zoom = size / max(pixels.shape[:2])
    return _unfringed(shrunk(pixels, zoom * pixels.shape[1], zoom * len(pixels)))


def _unfringed(pixels: Bytes) -> Bytes:
    """Resampling has mixed the black outside the mask into the edges. This takes it out again."""
    return np.dstack([cv2.divide(pixels[..., :3], pixels[..., [3, 3, 3]], scale=255), pixels[..., 3]]).astype(np.uint8)


def _repainted(pixels: Bytes, random: Random) -> Bytes:
    """What is colourful takes another maker's colour, and keeps its shading."""
    rgb = pixels[..., :3].astype(np.float32)
    value = rgb.max(axis=2, keepdims=True)
    painted = np.clip((value - rgb.min(axis=2, keepdims=True)) / 50 - 0.3, 0, 1)
    colour = np.array(toys.paint(random, 0.5), np.float32) / 220
    return np.dstack([(rgb + painted * (value * colour - rgb)).clip(0, 255), pixels[..., 3]]).astype(np.uint8)
