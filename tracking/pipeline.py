"""The one path from a decoded frame to its detections: the command line, uploads and stream workers all use it."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detector.arrays import Doubles, Floats
from detector.detections import Detections
from detector.frame import Frame
from detector.measure import Detector
from detector.modes import Modes
from detector.options import SearchOptions
from detector.seam import Classifier


class Mode(enum.Enum):
    STILL = enum.auto()
    VIDEO = enum.auto()
    VIDEO_UNFILTERED = enum.auto()


@dataclass(frozen=True)
class Result:
    """`stages` and `posterior` show the first model's work: its particles (n, 3) by stage, and its Gaussians."""

    detections: Detections
    windows: int
    stages: list[Floats]
    posterior: Modes


class Pipeline:
    """Holds one stream's memory and random generator. The same frames, times and seed give the same results."""

    def __init__(self, classifiers: Sequence[Classifier], options: SearchOptions, mode: Mode) -> None:
        self._detectors = [Detector(classifier, options, mode is not Mode.STILL) for classifier in classifiers]
        self._rng = np.random.default_rng(options.seed)

    def focus(self, polygons: Sequence[Doubles]) -> None:
        self._focus = polygons

    def update(self, frame: Frame, time_s: float) -> Result:
        found = [detector.measure(frame, self._rng) for detector in self._detectors]
        parts = [
            each.likelihood.detections(detector.classifier.profile.label, frame)
            for each, detector in zip(found, self._detectors, strict=True)
        ]
        return Result(Detections.merge(parts), sum(each.scored for each in found), found[0].stages, found[0].likelihood)


def warm_up(classifiers: Sequence[Classifier]) -> None:
    """Compile or load every kernel, so that no real frame waits for one."""
    frame = Frame(np.random.default_rng(0).integers(0, 256, (160, 128, 3), np.uint8))
    for options in SearchOptions("particles"), SearchOptions("sliding"):
        pipeline = Pipeline(classifiers, options, Mode.VIDEO)
        for index in range(3):
            pipeline.update(frame, index / 10)
