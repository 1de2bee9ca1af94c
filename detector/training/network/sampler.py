"""Chooses the views that a network learns from: of objects, of decoys, of its own false alarms, and of anything."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from random import Random
from typing import NamedTuple

import numpy as np

from detector.arrays import Bytes, Doubles, Floats
from detector.training.boxes import intersections, is_whole, sizes
from detector.training.network.contract import SMALLEST_ORIGINAL
from detector.training.network.lessons import Lesson
from detector.training.network.pasting import Paste
from detector.training.network.pyramids import Pyramid
from detector.training.network.views import View, map_boxes, random_pose
from detector.training.subject import Source, Subject

SourcePyramids = Sequence[tuple[Source, list[Pyramid]]]

_MOST_ZOOM = 3.0
_STEERED_SIZES = (17, 60)  # of distant objects, at the halving at which the steering network reads them
_NEAR_ZOOMS = (0.25, 2.0)
_MOST_PASTED = 12
_MARGINS = (24, 24)


class _Shares(NamedTuple):
    """Of the views. The rest are taken anywhere."""

    objects: float
    decoys: float
    mined: float


_NEAR, _DISTANT = _Shares(0.57, 0.2, 0.16), _Shares(0.18, 0.25, 0.15)
_PASTED_SHARE = 0.85  # of the room in the distant views that are taken anywhere


@dataclass(frozen=True)
class _Spot:
    """A point of a photo, seen at some zoom by a camera of some sharpness: see `View`."""

    pyramid: Pyramid
    point: Floats
    zoom: float
    sharpness: float


class _Boxes:
    """Boxes in photos, to be drawn from. `weigh` gives a photo's boxes and their weights within its source."""

    def __init__(
        self,
        decoded: SourcePyramids,
        share: Callable[[Source], float],
        weigh: Callable[[Pyramid], tuple[Floats, Floats]],
    ) -> None:
        self._boxes, odds = list[tuple[Pyramid, Floats]](), list[float]()
        for source, pyramids in decoded:
            parts = [weigh(pyramid) for pyramid in pyramids]
            self._boxes += [
                (pyramid, box) for pyramid, (boxes, _) in zip(pyramids, parts, strict=True) for box in boxes
            ]
            weights = np.concatenate([weights for _, weights in parts]).astype(float)
            odds += (share(source) * weights / max(weights.sum(), 1e-6)).tolist()
        self._odds = list(accumulate(odds))

    def __bool__(self) -> bool:
        return bool(self._odds) and self._odds[-1] > 0

    def draw(self, random: Random) -> tuple[Pyramid, Floats]:
        return random.choices(self._boxes, cum_weights=self._odds)[0]


class Sampler:
    def __init__(self, decoded: SourcePyramids, subject: Subject, lesson: Lesson) -> None:
        self.subject, self.lesson = subject, lesson
        self._cut_outs = [cut_out for source, _ in decoded for cut_out in source.cut_outs]
        self._objects = _Boxes(decoded, lambda source: source.object_share, _clear_objects)
        self._whole_objects = _Boxes(decoded, lambda source: source.object_share, _whole_objects)
        self._decoys = _Boxes(decoded, lambda source: source.background_share, _decoys)
        self._anywhere = _Boxes(decoded, lambda source: source.background_share, _extent)
        self._mined: deque[_Spot] = deque(maxlen=2000)

    def remember(self, view: View, point: Doubles) -> None:
        """The network raised a false alarm at this point of a view."""
        in_photo = np.linalg.solve(view.linear, point - view.offset).astype(np.float32)
        self._mined.append(_Spot(view.pyramid, in_photo, view.zoom, view.sharpness))

    def near(self, width: int, height: int, random: Random) -> View:
        pose = random_pose(random, self.subject.fall_share)
        sharpness = random.uniform(0.35, 0.8) if self.lesson.enlarged_sizes and random.random() < 0.1 else 1.0
        size = _log_uniform(random, *(self.lesson.usual_sizes if random.random() < 0.82 else self.lesson.sizes))
        if boxes := self._choose(self._objects, _NEAR, kind := random.random()):
            return _framed(boxes, pose, (size, _MOST_ZOOM, sharpness), width, height, random)
        spot = self._mined_spot(_NEAR, kind, random) or self._any_spot(_NEAR_ZOOMS, sharpness, width, height, random)
        return _placed(spot, pose, _MARGINS, width, height, random)

    def distant(self, width: int, height: int, random: Random) -> View:
        """A view by a camera in whose pixels objects are small."""
        pose = random_pose(random, self.subject.fall_share / 2)
        least, most = self.subject.distant_sizes if self.lesson.enlarged_sizes else _STEERED_SIZES
        size = _log_uniform(random, least, min(most, 0.9 * max(width, height)))
        shown = max(_log_uniform(random, *self.lesson.enlarged_sizes), size) if self.lesson.enlarged_sizes else size
        sharpness = size / shown
        if boxes := self._choose(self._whole_objects, _DISTANT, kind := random.random()):
            return _framed(boxes, pose, (shown, 1.2 / sharpness, sharpness), width, height, random)
        if spot := self._mined_spot(_DISTANT, kind, random):
            return _placed(spot, pose, _MARGINS, width, height, random)
        spot = self._any_spot(self.subject.figures.clutter_zooms, sharpness, width, height, random)
        return self._with_figures(_placed(spot, pose, _MARGINS, width, height, random), size, random)

    def _choose(self, objects: _Boxes, shares: _Shares, kind: float) -> _Boxes | None:
        """The runtime frames decoys as it frames objects. Were they not shown so, a tight crop would mean one."""
        return objects if kind < shares.objects else self._decoys if kind < shares.objects + shares.decoys else None

    def _mined_spot(self, shares: _Shares, kind: float, random: Random) -> _Spot | None:
        if kind >= sum(shares) or not self._mined:
            return None
        self._mined.rotate(random.randrange(len(self._mined)))
        spot = self._mined.pop()
        return replace(spot, zoom=spot.zoom * _log_uniform(random, 0.85, 1.18))

    def _any_spot(self, zooms: tuple[float, float], sharpness: float, width: int, height: int, random: Random) -> _Spot:
        """`zooms` is the range of the camera's pixels for each of the finest copy's. The photo fills the crop."""
        pyramid, _ = self._anywhere.draw(random)
        point = np.array([random.uniform(0, side) for side in (pyramid.width, pyramid.height)], np.float32)
        zoom = _log_uniform(random, *zooms) * pyramid.levels[0].shape[1] / pyramid.width
        return _Spot(pyramid, point, max(zoom / sharpness, width / pyramid.width, height / pyramid.height), sharpness)

    def _with_figures(self, view: View, size: float, random: Random) -> View:
        """The view with cut-outs and scraps of about `size`, none of them on a labelled object."""
        if not self._cut_outs:
            return view
        columns, rows = view.camera_size
        photo, kind, figures, scraps = view.pyramid.photo, self.subject.figures, list[Paste](), list[Paste]()
        taken = view.sharpness * map_boxes(np.concatenate([photo.boxes, photo.ignored]), view.linear, view.offset)
        for _ in range(min(math.ceil(columns * rows / (kind.room * size**2)), _MOST_PASTED)):
            own_size = size * random.uniform(0.85, 1.18)
            if random.random() < kind.scrap_share:
                scraps.append(_somewhere(kind.scrap(self._texture(random), own_size, random), columns, rows, random))
            if random.random() < _PASTED_SHARE:
                paste = _somewhere(kind.figure(random.choice(self._cut_outs), own_size, random), columns, rows, random)
                box = np.array([paste.box], np.float32)
                if intersections(box, taken).sum() < 0.25 * paste.pixels[..., 0].size:
                    figures.append(paste)
                    taken = np.concatenate([taken, box])
        return replace(view, figures=tuple(figures), scraps=tuple(scraps))

    def _texture(self, random: Random) -> Bytes:
        """A corner of some photo, too small to show one of its objects whole."""
        level = self._anywhere.draw(random)[0].levels[0]
        return level[-32:, :32] if random.random() < 0.5 else level[-32:, -32:]


def _framed(
    boxes: _Boxes, pose: Floats, wanted: tuple[float, float, float], width: int, height: int, random: Random
) -> View:
    """Of a few random boxes, the first whose photo fills most of the crop.

    `wanted` is the object's size in the crop, the most zoom, and the camera's sharpness.
    """
    size, most_zoom, sharpness = wanted
    for _ in range(6):
        pyramid, box = boxes.draw(random)
        centre = (box[:2] + box[2:]) / 2
        across, down = np.sqrt(np.square(pose) @ np.square(box[2:] - box[:2])).tolist()
        fitting = min(width / across, height / down) * random.uniform(0.66, 1.02)
        zoom = min(size / max(across, down), fitting, most_zoom)
        if min(pyramid.width * zoom, width) * min(pyramid.height * zoom, height) > 0.8 * width * height:
            break
    margins = 0.45 * across * zoom, 0.45 * down * zoom
    return _placed(_Spot(pyramid, centre, zoom, sharpness), pose, margins, width, height, random)


def _placed(spot: _Spot, pose: Floats, margins: tuple[float, float], width: int, height: int, random: Random) -> View:
    """A view with the spot at least `margins` from its sides. Most are then slid to lie within the photo."""
    linear, crop, pyramid = pose * np.float32(spot.zoom), np.array([width, height], np.float32), spot.pyramid
    place = [random.uniform(margin, side - margin) for margin, side in zip(margins, (width, height), strict=True)]
    offset = np.array(place, np.float32) - linear @ spot.point
    if random.random() < 0.88:
        extent = map_boxes(np.array([[0, 0, pyramid.width, pyramid.height]], np.float32), linear, 0 * offset)[0]
        limits = -extent[:2], crop - extent[2:]
        offset = np.minimum(np.maximum(offset, np.minimum(*limits)), np.maximum(*limits))
    return View(pyramid, linear, offset, width, height, spot.sharpness)


def _somewhere(pixels: Bytes, columns: int, rows: int, random: Random) -> Paste:
    return Paste(
        pixels, *(random.randint(0, max(a - b, 0)) for a, b in ((columns, pixels.shape[1]), (rows, len(pixels))))
    )


def _log_uniform(random: Random, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def _clear_objects(pyramid: Pyramid) -> tuple[Floats, Floats]:
    """Blurry little objects count for less, and so do those that will be seen anyway in their neighbours' crops."""
    boxes = pyramid.photo.boxes[sizes(pyramid.photo.boxes) >= SMALLEST_ORIGINAL]
    return boxes, (np.minimum(sizes(boxes) / 64, 1) / max(len(boxes), 1) ** 0.35).astype(np.float32)


def _whole_objects(pyramid: Pyramid) -> tuple[Floats, Floats]:
    """Those with room around them count for more: a distant object is seen among its surroundings."""
    boxes = pyramid.photo.boxes
    boxes = boxes[(sizes(boxes) >= SMALLEST_ORIGINAL) & is_whole(boxes, pyramid.width, pyramid.height)]
    return boxes, np.minimum(min(pyramid.width, pyramid.height) / 4 / sizes(boxes), 1).astype(np.float32)


def _decoys(pyramid: Pyramid) -> tuple[Floats, Floats]:
    return pyramid.decoys, np.ones(len(pyramid.decoys), np.float32)


def _extent(pyramid: Pyramid) -> tuple[Floats, Floats]:
    return np.array([[0, 0, pyramid.width, pyramid.height]], np.float32), np.ones(1, np.float32)
