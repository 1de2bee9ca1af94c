"""Plans the parts of a frame that a network will see. Neighbours of similar size share one crop."""

import math
from typing import NamedTuple

import numpy as np

from detector.arrays import Doubles, Floats, Mask, kernel
from detector.frame import Frame

# Columns of a plan: a rectangle in the frame, and network pixels for each of the frame's.
LEFT, TOP, RIGHT, BOTTOM, ZOOM = range(5)

_MAX_CROPS = 2048
_MOST_SURVEY_ZOOM = 1.5
_LEAST_SURVEY_PIXELS = 5000


class Framing(NamedTuple):
    """How a network likes to see objects. Sizes are in its own pixels, reaches in fractions of the object's size."""

    size: float  # of the object that opens a crop
    smallest: float  # and the range of those that may join it
    largest: float
    most_zoom: float  # enlarging further adds only blur, in which the network imagines things
    reach_x: float  # from the centre to the edge of a new crop
    reach_y: float
    core_x: float  # the same, for what must lie inside a crop to count as seen
    core_y: float
    pixels_per_window: float  # what each window of a frame's budget buys
    survey_pixels: float  # of the finest level of a full survey
    least_size: float = 44.0  # a smaller object is enlarged to this, whatever the blur
    again_share: float = 0.0  # what second looks at a still may add to its pixels


def survey_crops(frame: Frame, pixels: float) -> Doubles:
    """The whole frame in at most `pixels`, and again at each halving. A large object's window is most of the frame."""
    area = frame.width * frame.height
    zooms, pixels = [], min(pixels, area * _MOST_SURVEY_ZOOM**2)
    while pixels >= _LEAST_SURVEY_PIXELS:
        zooms.append(math.sqrt(pixels / area))
        pixels /= 4
    return np.array([[0, 0, frame.width, frame.height, zoom] for zoom in zooms]).reshape(-1, 5)


@kernel
def plan_crops(
    windows: Floats, opening: Doubles, framing: Framing, width: int, height: int, pixel_budget: float
) -> tuple[Doubles, Mask]:
    """Crops (m, 5), starting with `opening`, and which of `windows` they show.

    Each window in turn takes the cheapest of: a crop that already shows it, a crop grown to show it, a new crop. It
    is passed over if that would exceed the budget.
    """
    crops, count = np.empty((min(len(windows), _MAX_CROPS) + len(opening), 5)), len(opening)
    crops[:count] = opening
    shown, spent = np.zeros(len(windows), np.bool_), 0.0
    for c in range(count):
        spent += _pixels(crops[c, LEFT], crops[c, TOP], crops[c, RIGHT], crops[c, BOTTOM], crops[c, ZOOM])
    for i in range(len(windows)):
        x, y, size = np.float64(windows[i, 0]), np.float64(windows[i, 1]), math.exp(np.float64(windows[i, 2]))
        core = _around(x, y, framing.core_x * size, framing.core_y * size, width, height)
        wide = _around(x, y, framing.reach_x * size, framing.reach_y * size, width, height)
        own_zoom = max(min(framing.size / size, framing.most_zoom), framing.least_size / size)
        target, best = count, (wide[0], wide[1], wide[2], wide[3], own_zoom)
        cost = _pixels(*best)
        for c in range(count):
            left, top, right, bottom, zoom = crops[c, 0], crops[c, 1], crops[c, 2], crops[c, 3], crops[c, 4]
            if not min(framing.smallest, 0.85 * size * own_zoom) <= size * zoom <= framing.largest:
                continue
            if left <= core[0] and top <= core[1] and right >= core[2] and bottom >= core[3]:
                target, best, cost = c, (left, top, right, bottom, zoom), 0.0
                break
            grown = min(left, wide[0]), min(top, wide[1]), max(right, wide[2]), max(bottom, wide[3]), zoom
            extra = _pixels(*grown) - _pixels(left, top, right, bottom, zoom)
            if extra < cost:
                target, best, cost = c, grown, extra
        if cost == 0 or (target < len(crops) and (spent == 0 or spent + cost <= pixel_budget)):
            crops[target] = best
            shown[i], spent, count = True, spent + cost, max(count, target + 1)
    return crops[:count], shown


@kernel
def _around(
    x: float, y: float, reach_x: float, reach_y: float, width: int, height: int
) -> tuple[float, float, float, float]:
    x, y = min(max(x, 0.0), width), min(max(y, 0.0), height)
    return max(x - reach_x, 0.0), max(y - reach_y, 0.0), min(x + reach_x, width), min(y + reach_y, height)


@kernel
def _pixels(left: float, top: float, right: float, bottom: float, zoom: float) -> float:
    return (right - left) * (bottom - top) * zoom * zoom
