"""The one path from a decoded frame to its detections: the command line, uploads and stream workers all use it."""

import enum
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from detector.arrays import Doubles, Floats
from detector.detections import Detections
from detector.frame import Frame
from detector.measure import Detector
from detector.modelfile import ModelError
from detector.modes import Modes
from detector.options import SearchOptions
from detector.seam import Classifier, Screenable
from tracking.filter import BayesianFilter, Estimate

_USUAL_STEP_S = 0.1  # assumed when a timestamp stalls or goes back
_SHORTEST_STEP_S, _LONGEST_STEP_S = 1e-3, 5.0


class Mode(enum.Enum):
    STILL = enum.auto()
    VIDEO = enum.auto()
    VIDEO_UNFILTERED = enum.auto()


@dataclass(frozen=True)
class Findings:
    """`stages` and `posterior` show the first model's work: its particles (n, 3) by stage, and its Gaussians."""

    detections: Detections
    windows: int
    stages: list[Floats]
    posterior: Modes


class Pipeline:
    """Holds one stream's memory and random generator. The same frames, times and seed give the same results."""

    def __init__(self, classifiers: Sequence[Classifier], options: SearchOptions, mode: Mode) -> None:
        if options.brief and not any(isinstance(each, Screenable) for each in classifiers):
            raise ModelError("the HOG-BRIEF pre-filter needs a deformable part model")
        classifiers = [
            each.screened() if options.brief and isinstance(each, Screenable) else each for each in classifiers
        ]
        self._detectors = [Detector(classifier, options, mode is not Mode.STILL) for classifier in classifiers]
        self.labels = {classifier.profile.label for classifier in classifiers}
        self._mode = mode
        self._detect_every = options.detect_every
        self._frames = 0  # at this size
        self._rng = np.random.default_rng(options.seed)
        self._ids = itertools.count(1)
        self._filters: list[BayesianFilter] = []
        self._size = (0, 0)
        self._polygons: Sequence[Doubles] = ()
        self._last_time_s: float | None = None
        self._clock_s = 0.0

    def focus(self, polygons: Sequence[Doubles]) -> None:
        """Search `polygons`, each (n, 2) in fractions of the frame, sooner and more often than the rest."""
        self._polygons = polygons
        for each in self._filters:
            each.priors.focus(polygons)

    def update(self, frame: Frame, time_s: float) -> Findings:
        """`time_s` is the frame's own timestamp. It may jump either way."""
        if self._mode is Mode.VIDEO:
            estimates = self._filter(frame, time_s)
        else:
            estimates = [self._measure(detector, frame) for detector in self._detectors]
        parts = [
            each.posterior.detections(detector.classifier.profile.label, frame, each.track_ids)
            for each, detector in zip(estimates, self._detectors, strict=True)
        ]
        measurements = [each.measurement for each in estimates if each.measurement]
        windows, stages = sum(each.scored for each in measurements), measurements[0].stages if measurements else []
        return Findings(Detections.merge(parts), windows, stages, estimates[0].posterior)

    def _measure(self, detector: Detector, frame: Frame) -> Estimate:
        measurement = detector.measure(frame, self._rng)
        modes = measurement.likelihood
        return Estimate(modes.take(modes.means[:, 2] >= detector.lattice(frame).least_log_size), None, measurement)

    def _filter(self, frame: Frame, time_s: float) -> list[Estimate]:
        if (frame.width, frame.height) != self._size:
            self._filters = [BayesianFilter(detector, frame, self._ids) for detector in self._detectors]
            self._size, self._frames = (frame.width, frame.height), 0
            self.focus(self._polygons)
        step_s = 0.0 if self._last_time_s is None else time_s - self._last_time_s
        elapsed_s = min(step_s, _LONGEST_STEP_S) if step_s >= _SHORTEST_STEP_S else _USUAL_STEP_S
        self._last_time_s, self._clock_s = time_s, self._clock_s + elapsed_s
        self._frames += 1
        if (self._frames - 1) % self._detect_every:
            return [each.coast(frame, elapsed_s, self._rng) for each in self._filters]
        return [each.update(frame, self._clock_s, elapsed_s, self._rng) for each in self._filters]


def warm_up(classifiers: Sequence[Classifier], options: SearchOptions | None = None) -> None:
    """Compile or load the kernels that `options` need, so that no real frame waits for one. None is either search."""
    noise = np.random.default_rng(0)
    width = round(128 * max(1, *(classifier.profile.aspect for classifier in classifiers)))
    for each in [options] if options else [SearchOptions("particles"), SearchOptions("sliding")]:
        brief = each.brief and any(isinstance(classifier, Screenable) for classifier in classifiers)
        small = replace(each, min_height=96, budget=None, brief=brief, detect_every=min(each.detect_every, 2))
        pipeline = Pipeline(classifiers, small, Mode.VIDEO)
        for index in range(3):
            pipeline.update(Frame(noise.integers(0, 256, (160, width, 3), np.uint8)), index / 10)
