"""A view of a photo: a crop under an affine map, with its pixels and its labels."""

import math
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from detector.arrays import Bytes, Doubles, Floats, kernel
from detector.training.boxes import areas, sizes
from detector.training.network.contract import GREY, SMALLEST_ORIGINAL
from detector.training.network.degrade import degrade
from detector.training.network.furniture import add_plant
from detector.training.network.pasting import Paste
from detector.training.network.pyramids import Pyramid

_MOSTLY_VISIBLE = 0.5
_THINNEST = 4
_LANES = 0xFFF * (1 | 1 << 20 | 1 << 40)
_HALVES = 0x800 * (1 | 1 << 20 | 1 << 40)


@dataclass(frozen=True)
class Labels:
    """Boxes in a crop or a canvas, by what the loss does with them."""

    objects: Floats
    regions: Floats
    """Crowds, and objects too small, doubtful or mostly cut off: any box inside one goes unpunished."""
    giants: Floats
    """Objects too large to learn: a box like theirs goes unpunished, but one round a part is false."""


@dataclass(frozen=True, eq=False)
class View:
    pyramid: Pyramid
    linear: Floats
    """(2, 2): a point p of the photo lies at `linear @ p + offset` in the crop."""
    offset: Floats
    width: int
    height: int
    sharpness: float = 1.0
    """The resolution of the simulated camera, as a share of the crop's. The runtime enlarges distant objects so."""
    figures: tuple[Paste, ...] = ()
    scraps: tuple[Paste, ...] = ()
    """Both are pasted in the camera's pixels."""

    @property
    def camera_size(self) -> tuple[int, int]:
        return round(self.width * self.sharpness), round(self.height * self.sharpness)

    @property
    def zoom(self) -> float:
        (a, b), (c, d) = self.linear.tolist()
        return math.sqrt(abs(a * d - b * c))

    def render(self, random: Random, plant_share: float = 0.0) -> Bytes:
        """The crop, degraded at random, and grey outside the photo. `plant_share` is its chance of drawn plant."""
        pixels = self._warp()
        if random.random() < plant_share:
            add_plant(pixels, random)
        for paste in (*self.scraps, *self.figures):
            paste.draw(pixels, random)
        pixels = degrade(pixels, random)
        if self.sharpness < 1:
            pixels = np.asarray(cv2.resize(pixels, (self.width, self.height)), np.uint8)
        return pixels if self.figures else self._greyed(pixels)

    def _greyed(self, pixels: Bytes) -> Bytes:
        width, height = self.pyramid.width, self.pyramid.height
        corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32) @ self.linear.T + self.offset
        inside = np.zeros(pixels.shape[:2], np.uint8)
        cv2.fillConvexPoly(inside, (16 * corners - 8).astype(np.int32), [1], shift=4)
        return pixels if inside.all() else np.asarray(cv2.copyTo(pixels, inside, np.full_like(pixels, GREY)), np.uint8)

    def labels(self, left: int, top: int, learnt_sizes: tuple[float, float]) -> Labels:
        """The labels of the crop, once it is placed at `left`, `top` in a canvas."""
        photo = self.pyramid.photo
        mapped = map_boxes(np.concatenate([photo.boxes, photo.ignored]), self.linear, self.offset)
        whole = np.concatenate([self._pasted(), mapped])
        boxes = np.minimum(np.maximum(whole, 0), np.array([self.width, self.height] * 2, np.float32))
        size, area = sizes(whole), areas(boxes)
        single = np.arange(len(boxes)) < len(self.figures) + len(photo.boxes)
        giant = single & (size > learnt_sizes[1])
        thick = (boxes[:, 2:] - boxes[:, :2]).min(axis=1) >= _THINNEST
        legible = size >= max(learnt_sizes[0], SMALLEST_ORIGINAL / self.sharpness)
        learnt = single & ~giant & thick & legible & (area >= _MOSTLY_VISIBLE * areas(whole))
        boxes += np.array([left, top] * 2, np.float32)
        return Labels(boxes[learnt], boxes[~learnt & ~giant & (area > 0)], boxes[giant & (area > 0)])

    def _pasted(self) -> Floats:
        """The boxes of the pasted objects, in the crop."""
        columns, rows = self.camera_size
        boxes = np.array([paste.box for paste in self.figures], np.float32).reshape(-1, 4)
        return boxes * np.array([self.width / columns, self.height / rows] * 2, np.float32)

    def _warp(self) -> Bytes:
        """The crop as the camera sees it."""
        small = self.camera_size
        levels, needed = self.pyramid.levels, 0.8 * self.zoom * self.sharpness * self.pyramid.width
        level = next((level for level in reversed(levels) if level.shape[1] >= needed), levels[0])
        to_small = np.array([[small[0] / self.width], [small[1] / self.height]])
        linear = to_small * self.linear * (self.pyramid.width / level.shape[1], self.pyramid.height / level.shape[0])
        to_source = cv2.invertAffineTransform(np.hstack([linear, to_small * self.offset[:, None]]))
        return _resample(level, np.asarray(to_source, np.float64), *small)


@kernel
def _resample(source: Bytes, to_source: Doubles, width: int, height: int) -> Bytes:
    """Bilinear, repeating the border: `cv2.warpAffine` at several times its speed, with corners at whole numbers."""
    out, flat = np.empty((height, width, 3), np.uint8), source.reshape(-1)
    rows, columns = source.shape[:2]
    fixed = (to_source * 65536).astype(np.int64)
    for row in range(height):
        x = fixed[0, 0] // 2 + fixed[0, 1] * (2 * row + 1) // 2 + fixed[0, 2] - 32768
        y = fixed[1, 0] // 2 + fixed[1, 1] * (2 * row + 1) // 2 + fixed[1, 2] - 32768
        for column in range(width):
            u = min(max(x + column * fixed[0, 0], 0) >> 8, 256 * (columns - 1) - 1)
            v = min(max(y + column * fixed[1, 0], 0) >> 8, 256 * (rows - 1) - 1)
            above, right, down = 3 * ((v >> 8) * columns + (u >> 8)), u & 255, v & 255
            below = above + 3 * columns
            upper = _packed(flat, above) * (256 - right) + _packed(flat, above + 3) * right
            lower = _packed(flat, below) * (256 - right) + _packed(flat, below + 3) * right
            mixed = ((upper >> 4 & _LANES) * (256 - down) + (lower >> 4 & _LANES) * down + _HALVES) >> 12
            out[row, column, 0], out[row, column, 1], out[row, column, 2] = mixed, mixed >> 20, mixed >> 40
    return out


@kernel
def _packed(flat: Bytes, start: int) -> np.int64:
    """A pixel's three channels in 20-bit lanes of one integer, so that one product weighs them all."""
    at = np.uint64(start)
    return np.int64(flat[at]) | np.int64(flat[at + np.uint64(1)]) << 20 | np.int64(flat[at + np.uint64(2)]) << 40


def map_boxes(boxes: Floats, linear: Floats, offset: Floats) -> Floats:
    """The boxes of the mapped inscribed ellipses, which fit a turned object better than the mapped corners do."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 @ linear.T + offset
    radii = np.sqrt(np.square((boxes[:, 2:] - boxes[:, :2]) / 2) @ np.square(linear.T))
    return np.concatenate([centres - radii, centres + radii], axis=1)


def random_pose(random: Random, fall_share: float) -> Floats:
    """A linear map that keeps areas: a mirror, the squash and shear of a high view, and a lean or a fall."""
    kind = random.random()
    if kind < fall_share:
        angle = random.choice((-1, 1)) * random.uniform(0.7, 2.3)
    elif kind < fall_share + 0.15:
        angle = random.gauss(0, 0.3)
    else:
        angle = random.gauss(0, 0.04) if kind < 0.5 else 0
    squash = math.exp(random.uniform(0, 0.25) if random.random() < 0.15 else random.gauss(0, 0.06))
    shear = random.gauss(0, 0.12) if random.random() < 0.2 else 0
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]], np.float32)
    return turn @ np.array([[random.choice((-1, 1)) * squash, shear], [0, 1 / squash]], np.float32)
