"""From the detections of every frame to average precision, miss rates and the DET curve."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from detector.arrays import Doubles, Mask
from detector.detections import Detections
from detector.evaluation.labelled import LabelledSet
from detector.evaluation.matching import match_frame

_REFERENCE_FPPI = np.logspace(-2, 0, 9)
# Keeps one perfect point from making the geometric mean zero.
_LEAST_MISS_RATE = 1e-4


class Scores(NamedTuple):
    objects: int
    ap: float  # all-point average precision at the set's IoU
    mr_at_1fppi: float  # miss rate at one false positive per image
    lamr: float  # log-average miss rate over 0.01 to 1 FPPI
    precision: float  # at the operating point
    recall: float


@dataclass(frozen=True)
class Ranking:
    """All the detections of a set that count, best first."""

    scores: Doubles
    hits: Mask
    objects: int
    frames: int

    def det_curve(self) -> tuple[Doubles, Doubles]:
        """False positives per image and miss rate, before the first detection and after each."""
        hits = np.concatenate([[0], np.cumsum(self.hits)])
        return (np.arange(len(hits)) - hits) / self.frames, 1 - hits / max(self.objects, 1)

    def miss_rates(self, fppi: Doubles) -> Doubles:
        """The lowest miss rate within each allowance of false positives per image."""
        spent, missed = self.det_curve()
        return missed[np.searchsorted(spent, fppi, side="right") - 1]

    def average_precision(self) -> float:
        """Each hit counts for the best precision at its recall or beyond."""
        ranks = np.flatnonzero(self.hits) + 1
        precisions = np.arange(1, len(ranks) + 1) / ranks
        return float(np.maximum.accumulate(precisions[::-1]).sum()) / max(self.objects, 1)

    def summary(self, min_score: float = 0.5) -> Scores:
        """`min_score` is the operating point, which only precision and recall depend on."""
        missed = self.miss_rates(_REFERENCE_FPPI)
        reported = self.hits[self.scores >= min_score]
        return Scores(
            objects=self.objects,
            ap=self.average_precision(),
            mr_at_1fppi=float(missed[-1]),
            lamr=float(np.exp(np.log(missed.clip(min=_LEAST_MISS_RATE)).mean())),
            precision=int(reported.sum()) / max(len(reported), 1),
            recall=int(reported.sum()) / max(self.objects, 1),
        )


def rank(labelled: LabelledSet, found: Iterable[Detections]) -> Ranking:
    """`found` has one entry for each of `labelled.frames`, in their order, untrimmed by any threshold."""
    matched = [match_frame(each, frame, labelled) for each, frame in zip(found, labelled.frames, strict=True)]
    scores, hits = (np.concatenate(column) for column in zip(*matched, strict=True))
    # False alarms lead among equal scores, so that the order of output cannot improve a figure.
    order = np.lexsort((hits, -scores))
    return Ranking(scores[order], hits[order], sum(len(frame.objects) for frame in labelled.frames), len(matched))


def score(labelled: LabelledSet, found: Iterable[Detections], min_score: float = 0.5) -> Scores:
    """The figures for `found`; see `rank` and `Ranking.summary`."""
    return rank(labelled, found).summary(min_score)
