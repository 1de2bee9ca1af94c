"""Distant scenes are rare among the sources, so cut-out objects are shrunk and pasted onto clutter."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from detector.arrays import Bytes, Floats, kernel

_HI_VIS = ((215, 240, 50), (225, 235, 90), (190, 225, 60), (250, 115, 35), (245, 140, 60), (240, 75, 45))
_HELMETS = ((240, 240, 240), (240, 240, 240), (245, 215, 50), (60, 110, 210), (235, 90, 40))
_VEST_SHARE, _HELMET_SHARE, _SHADOW_SHARE, _HIDDEN_LEGS_SHARE = 0.5, 0.3, 0.4, 0.2
_OVERHEAD_SHARE, _OVERHEAD_SIDE = 0.25, 64
_SQUARE = ((0, 0), (1, 0), (1, 1), (0, 1))


@dataclass(frozen=True, eq=False)
class Paste:
    """RGBA pixels at their final size, and where their corner goes."""

    pixels: Bytes
    left: int
    top: int

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.left + self.pixels.shape[1], self.top + self.pixels.shape[0]

    def draw(self, scene: Bytes, random: Random) -> None:
        """It takes on some of the light at its place, and may cast a shadow."""
        shadow = random.uniform(0.25, 0.65) * (random.random() < _SHADOW_SHARE)
        slant = np.array([random.uniform(-1.2, 1.2), random.uniform(-0.5, 0.4)], np.float32)
        _draw(scene, self.pixels, self.left, self.top, random.uniform(0.65, 1.35), shadow, slant)


def worker(cut_out: Bytes, size: float, random: Random) -> Bytes:
    """A cut-out as a high camera sees it: small, foreshortened, perhaps in hi-vis, perhaps behind something."""
    if random.random() < _OVERHEAD_SHARE:
        return _from_above(cut_out, size, random)
    visible = random.uniform(0.5, 0.8) if random.random() < _HIDDEN_LEGS_SHARE else 1.0
    height = size / visible**0.5
    width = height * cut_out.shape[1] / len(cut_out) * random.uniform(0.9, 1.45)
    pixels = shrunk(cut_out, width, height)
    if random.random() < _VEST_SHARE:
        _paint(pixels, random.uniform(0.14, 0.22), random.uniform(0.42, 0.58), random.choice(_HI_VIS), random)
    if random.random() < _HELMET_SHARE:
        _paint(pixels, 0, random.uniform(0.08, 0.13), random.choice(_HELMETS), random)
    return np.ascontiguousarray(pixels[: round(visible * len(pixels)), :: random.choice((-1, 1))])


def _from_above(cut_out: Bytes, size: float, random: Random) -> Bytes:
    """As a crane sees a worker: a helmet over a vest, with little of the legs, leaning any way."""
    body = cut_out[round(0.12 * len(cut_out)) : round(random.uniform(0.55, 1) * len(cut_out))]
    side = _OVERHEAD_SIDE
    body = shrunk(body, side * random.uniform(0.36, 0.55), side * random.uniform(0.42, 0.6))
    if random.random() < 0.85:
        _paint(body, 0, random.uniform(0.55, 0.9), random.choice(_HI_VIS), random)
    left, top = (side - body.shape[1]) // 2, side // 3
    pixels = cv2.copyMakeBorder(
        body, top, side - top - len(body), left, side - left - body.shape[1], cv2.BORDER_CONSTANT
    )
    head = round(side * random.gauss(0.5, 0.035)), round(top + side * random.uniform(-0.05, 0.07))
    cv2.circle(
        pixels, head, round(side * random.uniform(0.08, 0.115)), (*random.choice(_HELMETS), 255), -1, cv2.LINE_AA
    )
    turned = cv2.warpAffine(pixels, cv2.getRotationMatrix2D((side / 2, side / 2), random.gauss(0, 22), 1), (side, side))
    pixels = trimmed(np.asarray(turned, np.uint8))
    zoom = size / max(pixels.shape[:2])
    return shrunk(pixels, zoom * pixels.shape[1], zoom * len(pixels))


def trimmed(pixels: Bytes) -> Bytes:
    """RGBA pixels, cut to their mask if they have one."""
    left, top, width, height = cv2.boundingRect(np.asarray(pixels[..., 3] > 64, np.uint8))
    return pixels[top : top + height, left : left + width] if width else pixels


def scrap(photo: Bytes, size: float, random: Random) -> Bytes:
    """A piece of some background, of an object's size. Without these, a pasted edge or bright paint would mean one."""
    width, height = size * random.uniform(0.25, 1.0), size * random.uniform(0.5, 1.1)
    pixels = np.asarray(cv2.cvtColor(shrunk(photo, width, height), cv2.COLOR_RGB2RGBA), np.uint8)
    corners = np.array([(abs(x - random.uniform(0, 0.4)), abs(y - random.uniform(0, 0.2))) for x, y in _SQUARE])
    mask = np.zeros(pixels.shape[:2], np.uint8)
    pixels[..., 3] = cv2.fillConvexPoly(mask, (corners * mask.shape[::-1]).astype(np.int32), [255], cv2.LINE_AA)
    if random.random() < _VEST_SHARE:
        top = random.uniform(-0.5, 0.7)
        _paint(pixels, max(top, 0), top + random.uniform(0.6, 1.5), random.choice(_HI_VIS), random)
    return pixels


def shrunk(pixels: Bytes, width: float, height: float) -> Bytes:
    """By way of twice the size, since OpenCV averages areas quickly only when it halves."""
    size = max(round(width), 4), max(round(height), 4)
    return np.asarray(
        cv2.resize(cv2.resize(pixels, (2 * size[0], 2 * size[1])), size, interpolation=cv2.INTER_AREA), np.uint8
    )


def _paint(pixels: Bytes, top: float, bottom: float, colour: tuple[int, int, int], random: Random) -> None:
    """Colour the rows between two fractions of the height."""
    rows = pixels[round(top * len(pixels)) : round(bottom * len(pixels))]
    _tint(rows, np.array(colour, np.float32), random.uniform(0.6, 1.0), random.uniform(0, 0.22))


@kernel
def _tint(rows: Bytes, colour: Floats, strength: float, sleeve: float) -> None:
    """It keeps the shading, and leaves a `sleeve` share of each side as it was."""
    for row in rows:
        solid = np.flatnonzero(row[:, 3] > 64)
        spared = int(sleeve * len(solid) + 0.5)
        for column in solid[spared : len(solid) - spared]:
            shading = 0.75 + 0.35 * row[column, 1] / 255
            for channel in range(3):
                painted = min(shading * colour[channel], 255)
                row[column, channel] = (1 - strength) * row[column, channel] + strength * painted


@kernel
def _draw(scene: Bytes, pixels: Bytes, left: int, top: int, gain: float, shadow: float, slant: Floats) -> None:
    """A shadow is the mask laid on the ground: a point above the feet falls its height times `slant` from them."""
    rows, columns = pixels.shape[:2]
    gain *= np.sqrt((scene[top : top + rows, left : left + columns, 1].mean() + 20) / 150)
    shade = np.zeros(scene.shape[:2] if shadow else (0, 0), np.uint8)
    for row in range(rows if shadow else 0):
        x, y = int(left + (rows - row) * slant[0]), int(top + rows - 1 + (rows - row) * slant[1])
        for column in range(max(-x, 0), min(columns, scene.shape[1] - x)):
            for down in range(max(y - 1, 0), min(y + 2, len(scene))):
                if pixels[row, column, 3] > 128 and not shade[down, x + column]:
                    shade[down, x + column] = 1
                    for channel in range(3):
                        scene[down, x + column, channel] = scene[down, x + column, channel] * (1 - shadow)
    for row in range(min(rows, len(scene) - top)):
        for column in range(min(columns, scene.shape[1] - left)):
            alpha = pixels[row, column, 3] / 255
            for channel in range(3):
                lit, behind = min(gain * pixels[row, column, channel], 255), scene[top + row, left + column, channel]
                scene[top + row, left + column, channel] = alpha * lit + (1 - alpha) * behind
