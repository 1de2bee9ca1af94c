"""Training canvases: mosaics of crops with hard seams, as the runtime packs them."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import numpy as np

from detector.arrays import Bytes, Floats, Mask
from detector.training.network.contract import STRIDE
from detector.training.network.sampler import Sampler
from detector.training.network.views import Labels, View

HEIGHT, WIDTH = 288, 256
_DISTANT_CROP = 0.9
_FALSE_ALARM_LOGIT = -0.6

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


class Mosaics:
    """Draws batches. A canvas holds either near views or distant ones, which take smaller crops."""

    def __init__(self, sampler: Sampler, seed: int) -> None:
        self._sampler, self._random = sampler, Random(seed)

    def batch(self, count: int) -> Batch:
        subject, lesson, random = self._sampler.subject, self._sampler.lesson, self._random
        canvases = np.empty((count, HEIGHT, WIDTH, 3), np.uint8)
        complete = np.empty((count, HEIGHT // STRIDE, WIDTH // STRIDE), bool)
        labels, tiles = [], []
        for index, canvas in enumerate(canvases):
            parts, is_distant = [], random.random() < subject.distant_share
            least = subject.least_crop(lesson.crop_scale * (_DISTANT_CROP if is_distant else 1))
            for left, top, width, height in partition((0, 0, WIDTH, HEIGHT), least, random):
                view = (self._sampler.distant if is_distant else self._sampler.near)(width, height, random)
                parts.append(view.labels(left, top, lesson.sizes))
                is_empty = not len(parts[-1].objects) and not len(parts[-1].regions)
                canvas[top : top + height, left : left + width] = view.render(random, is_empty * subject.plant_share)
                tiles.append(Tile(view, index, left, top))
                complete[tiles[-1].cells] = view.pyramid.photo.complete
            labels.append(_joined(parts))
        return Batch(canvases, labels, complete, tiles)

    def mine(self, batch: Batch, false_logits: Floats) -> None:
        """Remember each tile's worst false alarm, given the logits of the cells whose boxes are on nothing."""
        for tile in batch.tiles:
            logits, view = false_logits[tile.cells], tile.view
            row, column = divmod(int(logits.argmax()), logits.shape[1])
            if logits[row, column] > _FALSE_ALARM_LOGIT and view.pyramid.photo.complete:
                self._sampler.remember(view, (np.array([column, row]) + 0.5) * STRIDE)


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


def _joined(parts: list[Labels]) -> Labels:
    return Labels(
        np.concatenate([part.objects for part in parts]),
        np.concatenate([part.regions for part in parts]),
        np.concatenate([part.giants for part in parts]),
    )
