"""Site furniture for empty crops. The sources show few cones and machines, so bright paint would pass for a worker."""

import math
from random import Random

import cv2
import numpy as np

from detector.arrays import Bytes, Doubles

Colour = tuple[float, float, float]

_PAINTS = ((250, 190, 20), (245, 150, 20), (250, 100, 25), (215, 45, 35), (215, 235, 40), (40, 100, 200))
_DARK = (35.0, 35.0, 38.0)


def add_plant(pixels: Bytes, random: Random) -> None:
    """Repaint part of `pixels`, or draw something of a person's size over it."""
    height, width = pixels.shape[:2]
    kind = random.random()
    if kind < 0.35:
        _repaint(pixels, random)
        return
    canvas = pixels.copy()
    for _ in range(random.randint(1, 1 + height * width // 12_000)):
        size = min(random.uniform(14, 130), random.uniform(0.4, 0.9) * height)
        foot = np.array([random.uniform(0.25, 0.75) * width, random.uniform(size, height)])
        (_cone if kind < 0.65 else _boom)(canvas, foot, size, random)
    # Some of the photo shows through, as dirt and shading.
    cv2.addWeighted(cv2.GaussianBlur(canvas, (3, 3), random.uniform(0.3, 0.8)), 0.88, pixels, 0.12, 0, dst=pixels)


def _paint(random: Random) -> Colour:
    light = random.uniform(0.7, 1.05)
    red, green, blue = (light * each + random.gauss(0, 10) for each in random.choice(_PAINTS))
    return red, green, blue


def _repaint(pixels: Bytes, random: Random) -> None:
    """Give one range of brightness a machine's colour, keeping its shapes and shading."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    low, high = np.quantile(grey[::4, ::4], np.array([0, 0.25]) + random.uniform(0.15, 0.75))
    shading = np.array(_paint(random))[:, None] * [0.6 / max(high, 1), 0.4]
    painted = cv2.transform(cv2.merge([grey, np.ones_like(grey)]), shading)
    cv2.copyTo(painted, cv2.inRange(cv2.blur(grey, (5, 5)), np.array(low), np.array(high)), pixels)


def _cone(canvas: Bytes, foot: Doubles, size: float, random: Random) -> None:
    """A banded cone, bollard or drum on a base."""
    bottom = size * random.uniform(0.1, 0.28)
    top = bottom * random.choice((0.15, 0.2, 0.25, 0.8, 1))
    paint, band = _paint(random), random.choice(((235.0, 235.0, 235.0), (200.0, 200.0, 205.0), _DARK))
    base = foot + np.array([[-1.4, 0], [1.4, 0], [1.1, -0.45], [-1.1, -0.45]]) * bottom
    _fill(canvas, base, random.choice((paint, _DARK)))
    cuts = [0.04, *sorted(random.uniform(0.2, 0.9) for _ in range(random.choice((0, 2, 2, 4)))), 1]
    for index in range(len(cuts) - 1):
        rises = np.array(cuts[index : index + 2])[[0, 1, 1, 0]]
        reaches, colour = bottom + (top - bottom) * rises, band if index % 2 else paint
        _fill(canvas, foot + np.column_stack([reaches * [-1, -1, 1, 1], -size * rises]), colour)
        shade = 0.75 * colour[0], 0.75 * colour[1], 0.75 * colour[2]
        _fill(canvas, foot + np.column_stack([reaches * [0.4, 0.4, 1, 1], -size * rises]), shade)


def _boom(canvas: Bytes, foot: Doubles, size: float, random: Random) -> None:
    """An excavator's bucket, stick and boom, with their rams."""
    paint, side = _paint(random), random.choice((-1, 1))
    joint = foot - (0, 0.15 * size)
    corners = np.array([[-0.12, 0], [0.08, -0.05], [0.16, 0.12], [-0.06, 0.17]]) * random.uniform(0.8, 1.6)
    _fill(canvas, joint + corners * (side * size, size), random.choice((_DARK, (95.0, 80.0, 70.0), paint)))
    angle = random.gauss(0, 0.3)
    for length in 0.8, random.uniform(0.5, 0.9), 0.6:
        along = np.array([side * math.sin(angle), -math.cos(angle)])
        end, across = joint + along * length * size, along[::-1] * (1, -1) * size * random.uniform(0.03, 0.08)
        _fill(canvas, np.array([joint - 0.6 * across, joint + 0.6 * across, end + across, end - across]), paint)
        ram = np.array([0.75 * joint + 0.25 * end, end]) + 1.7 * across
        _fill(canvas, np.vstack([ram, ram[::-1] + 0.4 * across]), _DARK)
        joint, angle = end, angle + random.uniform(1.0, 2.2) * length


def _fill(canvas: Bytes, corners: Doubles, colour: Colour) -> None:
    cv2.fillConvexPoly(canvas, (16 * corners).astype(np.int32), colour, cv2.LINE_AA, shift=4)
