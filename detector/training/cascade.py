"""Trains a soft cascade: jittered positives, rounds of mined negatives, and floors set on held-out objects."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import cv2
import numpy as np

from detector.arrays import Bytes, Doubles, Floats, Mask
from detector.boxes import overlaps, to_boxes, to_windows
from detector.classifiers.cascade import CascadeScan, Template, Trees
from detector.classifiers.fpdw import Fpdw
from detector.frame import Frame, Planes
from detector.seam import Profile
from detector.search.lattice import lattice_for
from detector.search.particles import search_particles
from detector.search.proposals import Uniform
from detector.training.boosting import boost, running_sums
from detector.training.sources import Photo

log = logging.getLogger(__name__)

_HELD_OUT = 8  # one photo in this many sets the floors and trains no tree
_MIN_SIZE = 48.0
_MINING_SHARE = 0.06  # of the lattice


@dataclass(frozen=True)
class Recipe:
    template: Template
    profile: Profile
    rounds: tuple[int, ...]  # trees in each round; each round mines negatives for the next
    jitter: tuple[float, float, float]  # standard deviations, as in `Spread`
    negatives_per_round: int
    max_negative_iou: float  # a window is background below this overlap with every object
    shrinkage: float
    recall: float  # the share of held-out positives that the cascade lets through


class Example(NamedTuple):
    """A photo whose `wanted` boxes are each shown `copies` times. Its other boxes are merely not background."""

    photo: Photo
    wanted: Mask
    copies: int


class Trained(NamedTuple):
    trees: Trees
    held_out_scores: Floats  # of the held-out positives that pass


def train_cascade(examples: Sequence[Example], recipe: Recipe, rng: np.random.Generator) -> Trained:
    positives, held_out, backgrounds = [], [], []
    for index, example in enumerate(examples):
        rgb = example.photo.read()
        (positives if index % _HELD_OUT else held_out).extend(_positives(rgb, example, recipe, rng))
        if example.photo.complete:
            backgrounds.append((Frame(rgb).planes, example.photo))
    wanted, check = np.concatenate(positives), np.concatenate(held_out)
    negatives = _mine(backgrounds, None, recipe, rng)
    for number, tree_count in enumerate(recipe.rounds, 1):
        log.info("round %d: %d trees, %d positives, %d negatives", number, tree_count, len(wanted), len(negatives))
        trained = _set_floors(boost(recipe.template, wanted, negatives, tree_count, recipe.shrinkage, rng), check, recipe)
        if number < len(recipe.rounds):
            negatives = np.concatenate([negatives, _mine(backgrounds, trained.trees, recipe, rng)])
    return trained


def _positives(rgb: Bytes, example: Example, recipe: Recipe, rng: np.random.Generator) -> list[Bytes]:
    """Each copy is mirrored or not, recoloured, and resized to fall anywhere between two channel levels."""
    samples = []
    for x, y, log_size in to_windows(example.photo.boxes[example.wanted].astype(float))[0]:
        size = math.exp(log_size)
        left, top = max(int(x - size), 0), max(int(y - size), 0)
        crop = rgb[top : int(y + size), left : int(x + size)]
        for copy in range(example.copies):
            zoom = _MIN_SIZE * 2 ** rng.uniform(0, 1.5 if size > 2 * _MIN_SIZE else 1) / size
            pixels = _recolour(cast(Bytes, cv2.resize(crop, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)), rng)
            dx, dy, ds = rng.normal(0, recipe.jitter)
            window = [(x - left + dx * size) * zoom, (y - top + dy * size) * zoom, math.log(size * zoom) + ds]
            if copy % 2:
                pixels, window[0] = np.ascontiguousarray(pixels[:, ::-1]), pixels.shape[1] - window[0]
            scan = CascadeScan(Frame(pixels), recipe.template, math.exp(window[2]))
            samples.append(scan.gather(np.array([window], np.float32)))
    return samples


def _recolour(rgb: Bytes, rng: np.random.Generator) -> Bytes:
    saturation = 0.0 if rng.random() < 0.08 else rng.uniform(0.6, 1.2)
    mix = rng.uniform(0.65, 1.2) * (saturation * np.eye(3) + (1 - saturation) / 3)
    return cast(Bytes, cv2.transform(rgb, np.column_stack([mix, np.full(3, rng.uniform(-10, 25))])))


def _mine(
    backgrounds: Sequence[tuple[Planes, Photo]], trees: Trees | None, recipe: Recipe, rng: np.random.Generator
) -> Bytes:
    """Background windows that `trees` accept, a few from each photo; without trees, any."""
    samples: list[Bytes] = []
    found, per_photo = 0, math.ceil(1.5 * recipe.negatives_per_round / len(backgrounds))
    for index in rng.permutation(len(backgrounds)):
        planes, photo = backgrounds[index]
        frame = Frame(_vary(planes, rng))
        windows = _candidates(frame, trees, recipe, rng)
        windows = rng.permutation(windows[_is_background(windows, photo, recipe)])[:per_photo]
        samples.append(CascadeScan(frame, recipe.template, _MIN_SIZE).gather(windows))
        if (found := found + len(windows)) >= recipe.negatives_per_round:
            break
    return np.concatenate(samples)


def _vary(planes: Planes, rng: np.random.Generator) -> Planes:
    """Grey now and then, as positives are, so that the lack of colour is no evidence."""
    grey = np.full_like(planes.u, 128)
    return Planes(planes.y, grey, grey) if rng.random() < 0.08 else planes


def _candidates(frame: Frame, trees: Trees | None, recipe: Recipe, rng: np.random.Generator) -> Floats:
    profile = recipe.profile.model_copy(update={"threshold": float(trees.floors[-1]) if trees else 0.0})
    lattice = lattice_for(frame.width, frame.height, _MIN_SIZE, recipe.profile)
    uniform = Uniform(lattice, profile)
    if trees is None or lattice.count == 0:
        return uniform.draw(min(300, lattice.count), rng)
    scan = Fpdw(profile, trees, 1.0, 0.0).prepare(frame, _MIN_SIZE)
    return search_particles(scan, profile, lattice, uniform, int(_MINING_SHARE * lattice.count), rng).windows


def _is_background(windows: Floats, photo: Photo, recipe: Recipe) -> Mask:
    boxes: Doubles = to_boxes(windows, np.full(len(windows), math.log(recipe.profile.aspect)))
    iou, _ = overlaps(boxes, photo.boxes.astype(float))
    _, cover = overlaps(boxes, photo.ignored.astype(float))
    return cast(Mask, (iou.max(axis=1, initial=0) < recipe.max_negative_iou) & (cover.max(axis=1, initial=0) < 0.3))


def _set_floors(trees: Trees, held_out: Bytes, recipe: Recipe) -> Trained:
    """Direct backward pruning (Zhang and Viola, 2007): no floor rejects a positive that the last one would pass.

    Floors follow a low quantile rather than the minimum, which one stray sample would set.
    """
    sums = running_sums(trees, held_out)
    passing = sums[:, sums[-1] >= np.quantile(sums[-1], 1 - recipe.recall)]
    floors = np.quantile(passing, 0.003, axis=1).astype(np.float32) - np.float32(1e-3)
    return Trained(replace(trees, floors=floors), passing[-1])
