"""Training canvases: mosaics of crops with hard seams, as the runtime packs them."""

import math
from bisect import bisect
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from detector.arrays import Bytes, Floats, Mask
from detector.training.boxes import sizes
from detector.training.network.album import Picture
from detector.training.network.contract import LARGEST, SMALLEST, SMALLEST_ORIGINAL, STRIDE
from detector.training.network.views import Labels, View, map_boxes, random_pose
from detector.training.subject import Source, Subject

HEIGHT, WIDTH = 288, 256
_BEST_SIZES = (40, 132)
_MOST_ZOOM = 3.0
_OBJECT_SHARE, _MINED_SHARE, _DECOY_SHARE = 0.6, 0.12, 0.18
_FALSE_ALARM_LOGIT = -0.7

_Rectangle = tuple[int, int, int, int]
"""Left, top, width and height."""


@dataclass(frozen=True)
class Tile:
    """A view, and where it lies in the batch."""

    view: View
    canvas: int
    left: int
    top: int

    @property
    def cells(self) -> tuple[int, slice, slice]:
        """Its index in an array of (canvas, row, column)."""
        rows = slice(self.top // STRIDE, (self.top + self.view.height) // STRIDE)
        return self.canvas, rows, slice(self.left // STRIDE, (self.left + self.view.width) // STRIDE)


@dataclass(frozen=True)
class Batch:
    canvases: Bytes
    """(n, HEIGHT, WIDTH, 3)"""
    labels: list[Labels]
    complete: Mask
    """(n, rows, columns): the cells of photos in which every object is labelled."""
    tiles: list[Tile]


@dataclass(frozen=True)
class _Spot:
    """A point of a photo, seen at some zoom."""

    picture: Picture
    point: Floats
    zoom: float


class Mosaics:
    """Draws batches: crops round objects and decoys, anywhere, and where the network lately raised a false alarm."""

    def __init__(self, albums: Sequence[tuple[Source, list[Picture]]], subject: Subject, seed: int) -> None:
        self._random, self._subject, self._least = Random(seed), subject, subject.least_crop
        self._pictures = [picture for _, album in albums for picture in album]
        self._objects = [(p, box) for p in self._pictures for box in _usable(p)]
        self._object_odds = np.cumsum([w for source, album in albums for w in _object_weights(source, album)]).tolist()
        self._picture_odds = np.cumsum([s.background_share / len(album) for s, album in albums for _ in album]).tolist()
        self._decoys = [(p, box) for p in self._pictures for box in p.decoys]
        self._decoy_odds = np.cumsum(
            [s.background_share / len(a) for s, a in albums for p in a for _ in p.decoys]
        ).tolist()
        self._mined: deque[_Spot] = deque(maxlen=2000)

    def batch(self, count: int) -> Batch:
        canvases = np.empty((count, HEIGHT, WIDTH, 3), np.uint8)
        complete = np.empty((count, HEIGHT // STRIDE, WIDTH // STRIDE), bool)
        labels, tiles = [], []
        for index, canvas in enumerate(canvases):
            parts = []
            for left, top, width, height in partition((0, 0, WIDTH, HEIGHT), self._least, self._random):
                view = self._view(width, height)
                parts.append(view.labels(left, top))
                is_empty = not len(parts[-1].objects) and not len(parts[-1].regions)
                pixels = view.render(self._random, is_empty * self._subject.plant_share)
                canvas[top : top + height, left : left + width] = pixels
                tiles.append(Tile(view, index, left, top))
                complete[tiles[-1].cells] = view.picture.photo.complete
            labels.append(_joined(parts))
        return Batch(canvases, labels, complete, tiles)

    def mine(self, batch: Batch, false_logits: Floats) -> None:
        """Remember each tile's worst false alarm, given the logits of the cells whose boxes are on nothing."""
        for tile in batch.tiles:
            logits, view = false_logits[tile.cells], tile.view
            row, column = divmod(int(logits.argmax()), logits.shape[1])
            if logits[row, column] > _FALSE_ALARM_LOGIT and view.picture.photo.complete:
                point = np.linalg.solve(view.linear, (np.array([column, row]) + 0.5) * STRIDE - view.offset)
                self._mined.append(_Spot(view.picture, point.astype(np.float32), view.zoom))

    def _view(self, width: int, height: int) -> View:
        pose, kind = random_pose(self._random, self._subject.fall_share), self._random.random()
        if kind < _OBJECT_SHARE:
            return self._framed_view(self._objects, self._object_odds, pose, width, height)
        # The runtime frames the cascade's mistakes as it frames objects. Unless shown so, a tight crop means an object.
        if kind > 1 - _DECOY_SHARE and self._decoys:
            return self._framed_view(self._decoys, self._decoy_odds, pose, width, height)
        spot = self._mined_spot() if kind < _OBJECT_SHARE + _MINED_SHARE and self._mined else self._any_spot()
        return self._placed(spot, pose, (self._least[0] / 2, self._least[1] / 2), width, height)

    def _framed_view(
        self, choices: list[tuple[Picture, Floats]], odds: list[float], pose: Floats, width: int, height: int
    ) -> View:
        """Of a few random choices, the first whose photo fills most of the crop."""
        for _ in range(4):
            picture, box = choices[self._draw(odds)]
            across, down = (2 * map_boxes(box[None] - np.tile(_centre(box), 2), pose, 0 * box[:2])[0, 2:]).tolist()
            wanted = self._log_uniform(*(_BEST_SIZES if self._random.random() < 0.82 else (SMALLEST, LARGEST)))
            fitting = min(width / across, height / down) * self._random.uniform(0.66, 1.02)
            zoom = min(wanted / max(across, down), fitting, _MOST_ZOOM)
            if min(picture.width * zoom, width) * min(picture.height * zoom, height) > 0.7 * width * height:
                break
        spot = _Spot(picture, _centre(box), zoom)
        return self._placed(spot, pose, (0.45 * across * zoom, 0.45 * down * zoom), width, height)

    def _any_spot(self) -> _Spot:
        picture = self._pictures[self._draw(self._picture_odds)]
        point = np.array([self._random.uniform(0, side) for side in (picture.width, picture.height)], np.float32)
        side = self._log_uniform(160, max(1400, *picture.levels[0].shape))
        return _Spot(picture, point, side / max(picture.width, picture.height))

    def _mined_spot(self) -> _Spot:
        self._mined.rotate(self._random.randrange(len(self._mined)))
        spot = self._mined.pop()
        return _Spot(spot.picture, spot.point, spot.zoom * self._log_uniform(0.85, 1.18))

    def _placed(self, spot: _Spot, pose: Floats, margins: tuple[float, float], width: int, height: int) -> View:
        """A view with the spot at least `margins` from its sides. Most are then slid to lie within the photo."""
        linear, crop, picture = pose * np.float32(spot.zoom), np.array([width, height], np.float32), spot.picture
        place = [self._random.uniform(m, side - m) for m, side in zip(margins, (width, height), strict=True)]
        offset = np.array(place, np.float32) - linear @ spot.point
        if self._random.random() < 0.75:
            extent = map_boxes(np.array([[0, 0, picture.width, picture.height]], np.float32), linear, 0 * offset)[0]
            limits = -extent[:2], crop - extent[2:]
            offset = np.minimum(np.maximum(offset, np.minimum(*limits)), np.maximum(*limits))
        return View(picture, linear, offset, width, height)

    def _draw(self, odds: list[float]) -> int:
        return bisect(odds, self._random.random() * odds[-1])

    def _log_uniform(self, low: float, high: float) -> float:
        return math.exp(self._random.uniform(math.log(low), math.log(high)))


def partition(whole: _Rectangle, least: tuple[int, int], random: Random) -> Iterator[_Rectangle]:
    """Cut a rectangle at random, along cell borders, into crops from the `least` width and height up to the whole."""
    left, top, width, height = whole
    across, down = width >= 2 * least[0], height >= 2 * least[1]
    if not (across or down) or random.random() < (0.06 if width * height > 45_000 else 0.3):
        yield whole
    elif across and (not down or width / least[0] * random.uniform(0.63, 1.12) > height / least[1]):
        cut = random.randrange(least[0], width - least[0] + 1, STRIDE)
        yield from partition((left, top, cut, height), least, random)
        yield from partition((left + cut, top, width - cut, height), least, random)
    else:
        cut = random.randrange(least[1], height - least[1] + 1, STRIDE)
        yield from partition((left, top, width, cut), least, random)
        yield from partition((left, top + cut, width, height - cut), least, random)


def _centre(box: Floats) -> Floats:
    return (box[:2] + box[2:]) / 2


def _usable(picture: Picture) -> Floats:
    return picture.photo.boxes[sizes(picture.photo.boxes) >= SMALLEST_ORIGINAL]


def _object_weights(source: Source, album: list[Picture]) -> list[float]:
    """Blurry little objects count for less, and so do those that will be seen anyway in their neighbours' crops."""
    weights = np.concatenate([np.minimum(sizes(b) / 64, 1) / max(len(b), 1) ** 0.35 for b in map(_usable, album)])
    return [float(weight) for weight in source.object_share * weights / max(weights.sum(), 1e-6)]


def _joined(parts: list[Labels]) -> Labels:
    return Labels(
        np.concatenate([part.objects for part in parts]),
        np.concatenate([part.regions for part in parts]),
        np.concatenate([part.giants for part in parts]),
    )
