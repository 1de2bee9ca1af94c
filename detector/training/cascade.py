"""Trains a soft cascade: jittered positives, rounds of mined negatives, and floors set on held-out objects."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import cv2
import numpy as np

from detector.arrays import Bytes, Doubles, Floats, Ints, Mask
from detector.boxes import distinct, overlaps, to_boxes, to_windows
from detector.classifiers.cascade import REJECTED, CascadeScan, Template, Trees
from detector.classifiers.fpdw import Fpdw
from detector.evaluation.coco import LabelsError
from detector.frame import Frame
from detector.measure import best_first
from detector.seam import Profile
from detector.search.lattice import lattice_for
from detector.search.particles import search_particles
from detector.search.proposals import Uniform
from detector.training.boosting import boost, running_sums
from detector.training.progress import progress
from detector.training.sources import Photo

log = logging.getLogger(__name__)

_HELD_OUT = 8  # one photo in this many sets the floors and trains no tree
_MIN_SIZE = 48.0
_MINING_SHARE = 0.08  # of the lattice
_MOST_BACKGROUNDS = 5000  # photos to mine


@dataclass(frozen=True)
class Recipe:
    template: Template
    profile: Profile
    rounds: tuple[int, ...]  # trees in each round; each round mines negatives for the next
    jitter: tuple[float, float, float]  # standard deviations, as in `Spread`
    negatives_per_round: int
    max_negative_iou: float  # a window is background below this overlap with every object
    shrinkage: float


class Example(NamedTuple):
    """A photo, and how many times each of its boxes is shown. One that never is, is merely not background."""

    photo: Photo
    copies: Ints


class FalseAlarms(NamedTuple):
    """Best first, and apart from one another."""

    windows: Floats  # in the frame
    scores: Floats
    boxes: Doubles  # in the photo


class Trained(NamedTuple):
    trees: Trees  # without floors
    held_out_sums: Floats  # (trees, n): the running scores of positives that no tree was fitted to

    def cascade(self, recall: float, early_loss: float) -> Trees:
        return replace(self.trees, floors=pruning_floors(self.held_out_sums, recall, early_loss))


def pruning_floors(sums: Floats, recall: float, early_loss: float) -> Floats:
    """Direct backward pruning (Zhang and Viola, 2007), from the running `sums` (steps, n) of held-out positives.

    The last floor passes the share `recall` of them. No earlier one, alone, stops more than `early_loss` of those.
    """
    passing = sums[:, sums[-1] >= np.quantile(sums[-1], 1 - recall)]
    return np.asarray(np.quantile(passing, early_loss, axis=1) - 1e-3, np.float32)


def train_cascade(examples: Sequence[Example], recipe: Recipe, rng: np.random.Generator) -> Trained:
    positives: list[Bytes] = []
    held_out: list[Bytes] = []
    complete = [example.photo for example in examples if example.photo.complete]
    backgrounds = complete[:: math.ceil(len(complete) / _MOST_BACKGROUNDS)]
    shown = [example for example in examples if example.copies.any()]
    for index, example in enumerate(progress(shown, "cutting out objects")):
        (positives if index % _HELD_OUT else held_out).extend(_positives(example.photo.read(), example, recipe, rng))
    wanted, check = np.concatenate(positives), np.concatenate(held_out)
    negatives = _mine(backgrounds, None, recipe, rng)
    if not len(negatives):
        raise LabelsError("the photos show no background to learn from: use whole scenes, and not cut-outs")
    for number, tree_count in enumerate(recipe.rounds, 1):
        log.info("cascade, round %d: %d positives, %d negatives", number, len(wanted), len(negatives))
        trees = boost(recipe.template, wanted, negatives, tree_count, recipe.shrinkage, rng)
        trained = Trained(trees, running_sums(trees, check))
        if number < len(recipe.rounds):
            negatives = np.concatenate([negatives, _mine(backgrounds, trained.cascade(0.9, 0.003), recipe, rng)])
    return trained


def _positives(rgb: Bytes, example: Example, recipe: Recipe, rng: np.random.Generator) -> list[Bytes]:
    copies = staged(rgb, example, recipe.jitter, rng)
    return [CascadeScan(frame, recipe.template, math.exp(window[0, 2])).gather(window) for frame, window in copies]


def staged(
    rgb: Bytes, example: Example, jitter: tuple[float, float, float], rng: np.random.Generator
) -> Iterator[tuple[Frame, Floats]]:
    """Each copy and its (1, 3) window: mirrored or not, recoloured, and resized to fall anywhere in an octave."""
    for (x, y, log_size), copies in zip(to_windows(example.photo.boxes.astype(float))[0], example.copies, strict=True):
        size = math.exp(log_size)
        left, top = max(int(x - size), 0), max(int(y - size), 0)
        crop = rgb[top : int(y + size), left : int(x + size)]
        for copy in range(copies):
            zoom = _MIN_SIZE * 2 ** rng.uniform(0, 1) / size
            pixels = restage(crop, zoom, rng)
            dx, dy, ds = rng.normal(0, jitter)
            window = [(x - left + dx * size) * zoom, (y - top + dy * size) * zoom, math.log(size * zoom) + ds]
            if copy % 2:
                pixels, window[0] = np.ascontiguousarray(pixels[:, ::-1]), pixels.shape[1] - window[0]
            yield Frame(pixels), np.array([window], np.float32)


def restage(rgb: Bytes, zoom: float, rng: np.random.Generator) -> Bytes:
    """Resize, blur and recolour. Objects and background get the same, so that no set's look is evidence of either."""
    saturation = 0.0 if rng.random() < 0.08 else rng.uniform(0.5, 1.2)
    cast_ = np.exp(rng.normal(0, 0.08 * saturation, (3, 1)))
    mix = rng.uniform(0.5, 1.2) * cast_ * (saturation * np.eye(3) + (1 - saturation) / 3)
    zoom = max(zoom, 1 / min(rgb.shape[:2]))
    resized = cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 0.7 else cv2.INTER_LINEAR)
    if rng.random() < 0.3:
        resized = cv2.GaussianBlur(resized, (3, 3), rng.uniform(0.3, 0.7))
    return cast(Bytes, cv2.transform(resized, np.column_stack([mix, np.full(3, rng.uniform(-10, 25))])))


def _mine(backgrounds: Sequence[Photo], trees: Trees | None, recipe: Recipe, rng: np.random.Generator) -> Bytes:
    """The background windows that `trees` score highest, a few from each photo; without trees, any."""
    samples, scores = [], []
    per_photo = math.ceil((3 if trees else 1) * recipe.negatives_per_round / len(backgrounds))
    for photo in progress(backgrounds, "searching backgrounds"):
        zoom = 2 ** rng.uniform(-1.2, 0.0)
        frame = Frame(restage(photo.read(), zoom, rng))
        alarms = false_alarms(frame, zoom, photo, trees, recipe, rng)
        samples.append(CascadeScan(frame, recipe.template, _MIN_SIZE).gather(alarms.windows[:per_photo]))
        scores.append(alarms.scores[:per_photo])
    return np.concatenate(samples)[np.argsort(-np.concatenate(scores))[: recipe.negatives_per_round]]


def false_alarms(
    frame: Frame, zoom: float, photo: Photo, trees: Trees | None, recipe: Recipe, rng: np.random.Generator
) -> FalseAlarms:
    """What `trees` accept in the background of `frame`, which is `photo` at `zoom`."""
    windows, scores = _candidates(frame, trees, recipe, rng)
    return background_among(windows, scores, zoom, photo, recipe.profile.aspect, recipe.max_negative_iou)


def background_among(
    windows: Floats, scores: Floats, zoom: float, photo: Photo, aspect: float, max_iou: float
) -> FalseAlarms:
    """Those of `windows`, which come best first from `photo` at `zoom`, that are on no object."""
    boxes = to_boxes(windows, np.full(len(windows), math.log(aspect))) / zoom
    chosen = np.flatnonzero(_is_background(boxes, photo, max_iou))
    chosen = chosen[distinct(boxes[chosen], 0.6, 1.0)]
    return FalseAlarms(windows[chosen], scores[chosen], boxes[chosen])


def _candidates(frame: Frame, trees: Trees | None, recipe: Recipe, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Windows and their scores, best first."""
    profile = recipe.profile.model_copy(update={"threshold": REJECTED})
    lattice = lattice_for(frame.width, frame.height, _MIN_SIZE, recipe.profile)
    uniform = Uniform(lattice, profile)
    if trees is None or lattice.count == 0:
        windows = rng.permutation(uniform.draw(min(300, lattice.count), rng))
        return windows, rng.random(len(windows), np.float32)
    scan = Fpdw(profile, trees, 1.0, 0.0, 0.0).prepare(frame, _MIN_SIZE)
    budget = int(_MINING_SHARE * lattice.count)
    return best_first(search_particles(scan, profile, lattice, uniform, budget, rng))


def _is_background(boxes: Doubles, photo: Photo, max_iou: float) -> Mask:
    iou, _ = overlaps(boxes, photo.boxes.astype(float))
    _, cover = overlaps(boxes, photo.ignored.astype(float))
    return cast(Mask, (iou.max(axis=1, initial=0) < max_iou) & (cover.max(axis=1, initial=0) < 0.3))
