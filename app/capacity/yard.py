"""A drawn building site with people walking through it, for a box that has no video of its own yet."""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np

from detector.arrays import Bytes

PEOPLE = 6
_SIZE = (1280, 720)
_HEIGHTS = (70, 150)  # of the farthest and the nearest person
_PACE = 0.7  # heights a second
_CLUTTER = 260
_GOLDEN = 0.618  # a step that spreads any number of people evenly

Colour = tuple[int, int, int]


def yard_frames(rate: float, people: int = PEOPLE) -> Iterator[Bytes]:
    """For ever, `rate` pictures a second. Each person paces to and fro along a row of their own."""
    rng = np.random.default_rng(0)
    background, phases = _background(rng), rng.uniform(0, 2 * np.pi, people)
    for index in itertools.count():
        canvas = background.copy()
        for row, height in enumerate(np.linspace(*_HEIGHTS, people)):
            middle = _SIZE[0] * (0.1 + 0.8 * (row * _GOLDEN % 1))
            sway = height * np.sin(phases[row] + _PACE * index / rate)
            draw_person(canvas, middle + sway, 40 + 600 * row / people, height)
        yield canvas


def draw_person(canvas: Bytes, centre: float, top: float, height: float) -> None:
    def limb(colour: Colour, thickness: float, *points: tuple[float, float]) -> None:
        path = np.array([(centre + x * height, top + y * height) for x, y in points], np.int32)
        cv2.polylines(canvas, [path], False, colour, round(thickness * height), cv2.LINE_AA)

    skin, jacket, sleeve, trousers, black = (205, 150, 120), (150, 40, 35), (120, 30, 30), (35, 45, 80), (25, 20, 20)
    for side in -1, 1:
        limb(trousers, 0.095, (0.045 * side, 0.5), (0.06 * side, 0.72))
        limb(trousers, 0.07, (0.06 * side, 0.72), (0.085 * side, 0.94))
        limb(black, 0.045, (0.085 * side, 0.975), (0.085 * side + 0.035, 0.98))
    limb(skin, 0.05, (0, 0.1), (0, 0.18))
    for side in -1, 1:
        limb(jacket, 0.125, (0.04 * side, 0.225), (0.035 * side, 0.47))
        limb(skin, 0.04, (0.14 * side, 0.48), (0.135 * side, 0.53))
        limb(sleeve, 0.058, (0.1 * side, 0.21), (0.135 * side, 0.34), (0.14 * side, 0.46))
    limb(black, 0.098, (0, 0.048), (0, 0.06))
    limb(skin, 0.08, (0.004, 0.08), (0.004, 0.1))


def _background(rng: np.random.Generator) -> Bytes:
    """Rough ground strewn with poles and blocks: bare ground would cost less to search than any site does."""
    roughness = sum(cv2.resize(rng.normal(0, 7, (9 * n, 16 * n)), _SIZE) for n in (1, 5, 25))
    canvas: Bytes = np.clip(np.array([176, 170, 158]) + np.asarray(roughness)[..., None], 0, 255).astype(np.uint8)
    for _ in range(_CLUTTER):
        start, colour = rng.integers(0, _SIZE), (rng.integers(60, 220) + rng.integers(-25, 25, 3)).tolist()
        reach = rng.permutation([rng.integers(-6, 6), rng.integers(20, 90)])
        cv2.line(canvas, start.tolist(), (start + reach).tolist(), colour, int(rng.integers(2, 14)), cv2.LINE_AA)
    return canvas
