"""Learns a star cascade's thresholds from labelled objects (Felzenszwalb, Girshick and McAllester, 2010, section 4).

The published thresholds are the least sums of each object's best window. Ours also cover its best windows on the
neighbouring levels, because particles reach an object through those.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from detector.arrays import Doubles, Floats, Mask
from detector.boxes import overlaps, to_windows
from detector.classifiers.dpm import Dpm
from detector.classifiers.dpm.cascade import Verdicts
from detector.classifiers.dpm.features import Words
from detector.classifiers.dpm.floors import Sums
from detector.frame import Frame
from detector.measure import Detector
from detector.options import SearchOptions
from detector.search.lattice import Lattice
from detector.training.progress import progress
from detector.training.sources import Photo

FEWEST_EXAMPLES = 100  # for one component: the least of fewer sums says little about the next object's

_IOU = 0.5
_NEAR_LEVELS = 2
_REACH = np.array([0.2, 0.2, 0.6])  # of the windows that are tried round an object: in its sizes, and in log size
_GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, count) for count in (9, 9, 19)], indexing="ij"), -1).reshape(-1, 3)
_HAIR = 1e-3  # a sum must exceed its floor


class Examples(NamedTuple):
    """Windows that hold an object, and that the model accepts without its cascade."""

    components: Words
    sums: Floats  # (n, layers)
    is_best: Mask  # of its object's windows

    def passing(self, floors: Floats) -> Mask:
        return np.asarray((self.sums > floors[self.components]).all(axis=1))


def collect(model: Dpm, photos: Sequence[Photo]) -> Examples:
    floors = np.full_like(model.floors, -np.inf)
    floors[:, -1] = model.profile.threshold
    detector = Detector(unpruned := replace(model, floors=floors), SearchOptions(), is_video=False)
    found = [Examples(np.empty(0, np.int32), floors[:0], np.empty(0, np.bool_))]
    for photo in progress([photo for photo in photos if len(photo.boxes)], "scoring objects"):
        frame = Frame(photo.read())
        lattice = detector.lattice(frame)
        scan = unpruned.prepare(frame, lattice.min_size)
        for box in photo.boxes.astype(float) if lattice.count else []:
            windows = _windows_round(box, lattice)
            found.append(_best_by_level(box, lattice, windows, scan.judge(windows)))
    return Examples(*map(np.concatenate, zip(*found, strict=True)))


def learn(model: Dpm, examples: Examples, recall: float) -> tuple[Dpm, Mask]:
    """Floors that pass `recall` of the examples, and which components had enough: the rest get derived floors."""
    floors = Sums.of(model.stars).floors(model.profile.threshold)
    is_learnt = np.bincount(examples.components, minlength=len(floors)) >= FEWEST_EXAMPLES
    for c in np.flatnonzero(is_learnt):
        floors[c, :-1] = _highest_floors(examples.sums[examples.components == c, :-1], recall)
    return replace(model, floors=floors), is_learnt


def _highest_floors(sums: Floats, recall: float) -> Floats:
    """Every layer drops its k lowest sums, for the greatest k that leaves `recall` of the rows."""
    worst_ranks = np.sort(sums.argsort(axis=0).argsort(axis=0).min(axis=1))
    k = worst_ranks[len(sums) - math.ceil(recall * len(sums))]
    return np.asarray(np.sort(sums, axis=0)[k] - _HAIR, np.float32)


def _windows_round(box: Doubles, lattice: Lattice) -> Floats:
    (window,), _ = to_windows(box[None])
    size = math.exp(window[2])
    return lattice.claim((window + _GRID * _REACH * (size, size, 1)).astype(np.float32), lattice.unvisited())


def _best_by_level(box: Doubles, lattice: Lattice, windows: Floats, verdicts: Verdicts) -> Examples:
    hits = np.flatnonzero(verdicts.scores > -np.inf)
    hits = hits[overlaps(verdicts.boxes_xyxy[hits], box[None])[0][:, 0] >= _IOU]
    hits = hits[np.argsort(-verdicts.scores[hits])]
    levels = np.rint((windows[hits, 2] - windows[hits[:1], 2]) / lattice.log_step)
    levels, firsts = np.unique(levels, return_index=True)
    near = abs(levels) <= _NEAR_LEVELS
    chosen = hits[firsts[near]]
    return Examples(verdicts.components[chosen], verdicts.sums[chosen], levels[near] == 0)
