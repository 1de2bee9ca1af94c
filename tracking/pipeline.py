"""The one path from a decoded frame to its detections: the command line, uploads and stream workers all use it."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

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
from tracking.fusion import Fusion
from tracking.identities import EarlierTracks, TrackIds, tracks_of
from tracking.memory import PipelineMemory
from tracking.surroundings import Surroundings

_USUAL_STEP_S = 0.1  # assumed when a timestamp stalls or goes back
_SHORTEST_STEP_S, _LONGEST_STEP_S = 1e-3, 5.0


class Footage(enum.Enum):
    STILL = enum.auto()
    VIDEO = enum.auto()
    VIDEO_UNFILTERED = enum.auto()


@dataclass(frozen=True)
class Findings:
    """`stages` and `posterior` show the first model's work: its particles (n, 3) by stage, and its Gaussians.

    Filtered video has `surroundings` for each label, as the first model with that label knows them.
    """

    detections: Detections
    windows: int
    stages: list[Floats]
    posterior: Modes
    surroundings: Mapping[str, Surroundings] = field(default_factory=dict)


class Pipeline:
    """Holds one stream's memory and random generator. The same frames, times and seed give the same results."""

    def __init__(self, classifiers: Sequence[Classifier], options: SearchOptions, footage: Footage) -> None:
        if options.brief and not any(isinstance(each, Screenable) for each in classifiers):
            raise ModelError("the HOG-BRIEF pre-filter needs a deformable part model")
        classifiers = [
            each.screened() if options.brief and isinstance(each, Screenable) else each for each in classifiers
        ]
        self._detectors = [Detector(classifier, options, footage is not Footage.STILL) for classifier in classifiers]
        self._model_labels = [classifier.profile.label for classifier in classifiers]
        self.labels = set(self._model_labels)
        self._footage = footage
        self._detect_every = options.detect_every
        self._frames = 0  # at this size
        self._rng = np.random.default_rng(options.seed)
        self._ids = TrackIds(1)
        self._fusion = Fusion(self._ids)
        self._handed, self._away_s = PipelineMemory(), 0.0
        self._earlier: list[EarlierTracks] = []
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

    def memory(self) -> PipelineMemory:
        """What another pipeline needs to carry on from here."""
        if not self._filters:
            return self._handed
        tracks = {track.id: track for earlier in self._earlier for track in earlier.waiting}
        perspectives: dict[str, list[float]] = {}
        for model, (label, each) in enumerate(zip(self._model_labels, self._filters, strict=True)):
            perspectives.setdefault(label, each.priors.ground.state())
            for track in tracks_of(each.belief, label, self._size):
                track_id = self._fusion.shared_id(model, track.id)
                tracks[track_id] = replace(track, id=track_id)
        return PipelineMemory(self._ids.upcoming, list(tracks.values()), perspectives)

    def resume(self, memory: PipelineMemory, away_s: float = 0.0) -> None:
        """Carry on from a memory that is `away_s` old: whoever is still there keeps their id."""
        self._handed, self._away_s, self._filters = memory, away_s, []
        self._ids = TrackIds(memory.next_track_id)
        self._fusion = Fusion(self._ids)

    def update(self, frame: Frame, time_s: float) -> Findings:
        """`time_s` is the frame's own timestamp. It may jump either way."""
        if self._footage is Footage.VIDEO:
            estimates = self._filter(frame, time_s)
        else:
            estimates = [self._measure(detector, frame) for detector in self._detectors]
        parts = [
            each.posterior.detections(detector.classifier.profile.label, frame, each.track_ids)
            for each, detector in zip(estimates, self._detectors, strict=True)
        ]
        measurements = [each.measurement for each in estimates if each.measurement]
        windows, stages = sum(each.scored for each in measurements), measurements[0].stages if measurements else []
        labels_differ = len(self.labels) == len(parts)
        detections = Detections.merge(parts) if labels_differ else self._fusion.join(parts, self._clock_s)
        surroundings = {
            label: Surroundings(detections, each.priors.ground, each.priors.motion.share)
            for label, each in reversed(list(zip(self._model_labels, self._filters, strict=False)))
        }
        return Findings(detections, windows, stages, estimates[0].posterior, surroundings)

    def _measure(self, detector: Detector, frame: Frame) -> Estimate:
        measurement = detector.measure(frame, self._rng)
        modes = measurement.likelihood
        return Estimate(modes.take(modes.means[:, 2] >= detector.lattice(frame).least_log_size), None, measurement)

    def _filter(self, frame: Frame, time_s: float) -> list[Estimate]:
        if self._filters and (frame.width, frame.height) != self._size:
            self.resume(self.memory())
        if not self._filters:
            self._start_filters(frame)
        step_s = 0.0 if self._last_time_s is None else time_s - self._last_time_s
        elapsed_s = min(step_s, _LONGEST_STEP_S) if step_s >= _SHORTEST_STEP_S else _USUAL_STEP_S
        self._last_time_s, self._clock_s = time_s, self._clock_s + elapsed_s
        self._frames += 1
        if (self._frames - 1) % self._detect_every:
            return [each.coast(frame, elapsed_s, self._rng) for each in self._filters]
        estimates = []
        for each, earlier in zip(self._filters, self._earlier, strict=True):
            estimate = each.update(frame, self._clock_s, elapsed_s, self._rng)
            estimates.append(_renumbered(estimate, earlier.recognise(each.belief, elapsed_s)))
        return estimates

    def _start_filters(self, frame: Frame) -> None:
        self._filters = [BayesianFilter(detector, frame, self._ids) for detector in self._detectors]
        self._size, self._frames, self._earlier = (frame.width, frame.height), 0, []
        self.focus(self._polygons)
        for label, each in zip(self._model_labels, self._filters, strict=True):
            tracks = [track for track in self._handed.tracks if track.label == label]
            self._earlier.append(EarlierTracks(tracks, self._size, self._away_s))
            if label in self._handed.perspectives:
                each.priors.ground.restore(self._handed.perspectives[label])


def _renumbered(estimate: Estimate, ids: dict[int, int]) -> Estimate:
    if not ids or estimate.track_ids is None:
        return estimate
    return estimate._replace(track_ids=np.array([ids.get(each, each) for each in estimate.track_ids.tolist()]))


def warm_up(classifiers: Sequence[Classifier], options: SearchOptions | None = None) -> None:
    """Compile or load the kernels that `options` need, so that no real frame waits for one. None is either search."""
    noise = np.random.default_rng(0)
    width = round(128 * max(1, *(classifier.profile.aspect for classifier in classifiers)))
    for each in [options] if options else [SearchOptions("particles"), SearchOptions("sliding")]:
        brief = each.brief and any(isinstance(classifier, Screenable) for classifier in classifiers)
        small = replace(each, min_height=96, budget=None, brief=brief, detect_every=min(each.detect_every, 2))
        pipeline = Pipeline(classifiers, small, Footage.VIDEO)
        for index in range(3):
            pipeline.update(Frame(noise.integers(0, 256, (160, width, 3), np.uint8)), index / 10)
