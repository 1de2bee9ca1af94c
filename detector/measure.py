"""The measurement step: search a frame, resolve what was retained, and find the modes."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from detector.arrays import Floats, Mask
from detector.frame import Frame
from detector.modes import Modes, find_modes
from detector.options import MAX_BUDGET, MIN_HEIGHT, SearchOptions
from detector.seam import Classifier, Effort, Profile, Scan
from detector.search.lattice import Lattice, lattice_for
from detector.search.particles import search_particles
from detector.search.proposals import Proposal, Uniform
from detector.search.retained import Retained
from detector.search.sliding import search_sliding

_VIDEO_MIN_HEIGHT = 48
# In a still: this height at this longer side, growing more slowly than the side does.
_STILL_MIN_HEIGHT, _STILL_SIDE, _STILL_GROWTH = 48, 640, 0.25
_PIXELS_AT_1080P = 1920 * 1080  # past which a photo's min height always grows, so that none has too many windows
_MOST_DOUBLINGS = 1.5  # beyond twice the least size


class Search(NamedTuple):
    """A classifier at work on one frame, and the windows that it accepted there."""

    scan: Scan
    retained: Retained


class Measurement(NamedTuple):
    likelihood: Modes
    windows: Floats  # those sent to be resolved
    examined: Mask  # which of them were: finding nothing there is evidence
    scored: int
    stages: list[Floats]


def best_first(retained: Retained) -> tuple[Floats, Floats]:
    order = np.argsort(-retained.scores, kind="stable")
    return retained.windows.take(order, axis=0), retained.scores[order]


def _urgent_among(retained: Retained, profile: Profile, lattice: Lattice) -> Retained:
    """Those that earn a look. A large object is plain to the steering, so a doubtful large window is seldom one."""
    if profile.urgent is None:
        return retained
    doublings = np.minimum((retained.windows[:, 2] - math.log(2 * lattice.min_size)) / math.log(2), _MOST_DOUBLINGS)
    scores = (retained.scores - profile.urgent_rise * doublings).astype(np.float32)
    chosen = np.flatnonzero(scores > profile.urgent)
    return retained._replace(windows=retained.windows.take(chosen, axis=0), scores=scores[chosen])


def default_min_height(profile: Profile, frame: Frame, is_video: bool) -> float:
    beyond_1080p = max(math.sqrt(frame.width * frame.height / _PIXELS_AT_1080P), 1)
    if profile.min_height_at_1080p:
        return profile.min_height_at_1080p * beyond_1080p
    own = profile.object_px or max(min(_VIDEO_MIN_HEIGHT, frame.height / 10), MIN_HEIGHT)
    if is_video:
        return own
    if not profile.grows_min_height:
        return own * beyond_1080p
    relative = _STILL_MIN_HEIGHT * (max(frame.width, frame.height) / _STILL_SIDE) ** _STILL_GROWTH
    return float(max(profile.object_px or MIN_HEIGHT, relative))


@dataclass(frozen=True)
class Detector:
    """One classifier under one search."""

    classifier: Classifier
    options: SearchOptions
    is_video: bool

    @cached_property
    def profile(self) -> Profile:
        """The classifier's, under the user's switches."""
        profile, switches = self.classifier.profile, self.options.switches
        return profile.model_copy(update={"schedule": profile.schedule.model_copy(update=switches)})

    def lattice(self, frame: Frame) -> Lattice:
        profile = self.classifier.profile
        min_height = self.options.min_height or default_min_height(profile, frame, self.is_video)
        return lattice_for(frame.width, frame.height, min_height * max(profile.aspect, 1), profile)

    def budget(self, lattice: Lattice) -> int:
        if self.options.search == "sliding":
            return lattice.count
        profile = self.classifier.profile
        least = profile.least_video_budget if self.is_video else profile.least_still_budget
        usual = max(int(lattice.count * profile.budget_share), least)
        return self.options.budget or min(usual, MAX_BUDGET)

    def measure(self, frame: Frame, rng: np.random.Generator) -> Measurement:
        """Algorithm 1 on a frame of which nothing is known."""
        search, lattice = self.search(frame, rng), self.lattice(frame)
        windows, scores = best_first(_urgent_among(search.retained, self.profile, lattice))
        return self.resolve(search, windows, scores, Effort(self.budget(lattice)))

    def search(
        self, frame: Frame, rng: np.random.Generator, proposal: Proposal | None = None, draws: int | None = None
    ) -> Search:
        """Lines 1 to 19. A filter has its own first `proposal`, and `draws` fewer particles than the budget."""
        profile, lattice = self.profile, self.lattice(frame)
        scan = self.classifier.prepare(frame, lattice.min_size)
        if self.options.search == "sliding":
            return Search(scan, search_sliding(scan, profile, lattice))
        proposal = proposal or Uniform(lattice, profile)
        return Search(scan, search_particles(scan, profile, lattice, proposal, draws or self.budget(lattice), rng))

    def resolve(self, search: Search, windows: Floats, scores: Floats, effort: Effort) -> Measurement:
        """Lines 20 to 23, on the objects that the classifier finds in `windows`, which come most urgent first."""
        resolution, retained = search.scan.resolve(windows, scores, effort), search.retained
        modes = find_modes(resolution, self.profile)
        return Measurement(modes, windows, resolution.examined, retained.scored, retained.stages)
