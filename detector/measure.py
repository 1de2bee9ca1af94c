"""The measurement step: search a frame, resolve what was retained, and find the modes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from detector.arrays import Floats, Mask
from detector.frame import Frame
from detector.modes import Modes, find_modes
from detector.options import MAX_BUDGET, MIN_HEIGHT, SearchOptions
from detector.seam import Classifier, Effort, Profile
from detector.search.lattice import Lattice, lattice_for
from detector.search.particles import search_particles
from detector.search.proposals import Proposal, Uniform
from detector.search.retained import Retained
from detector.search.sliding import search_sliding

_VIDEO_MIN_HEIGHT = 48
# In a still: this height at this longer side, growing more slowly than the side does.
_STILL_MIN_HEIGHT, _STILL_SIDE, _STILL_GROWTH = 48, 640, 0.25
_LARGE_STILL = 1920 * 1080  # pixels, past which every model's min height grows, so that no photo has too many windows
_LEAST_VIDEO_BUDGET = 400

Ranking = Callable[[Retained], tuple[Floats, Floats]]
"""Chooses the windows to resolve, most urgent first, with their raw scores."""


class Measurement(NamedTuple):
    likelihood: Modes
    windows: Floats  # those sent to be resolved
    examined: Mask  # which of them were: finding nothing there is evidence
    scored: int
    stages: list[Floats]


def best_first(retained: Retained, least: float | None = None) -> tuple[Floats, Floats]:
    order = np.argsort(-retained.scores, kind="stable")
    if least is not None:
        order = order[: np.count_nonzero(retained.scores > least)]
    return retained.windows.take(order, axis=0), retained.scores[order]


def default_min_height(profile: Profile, frame: Frame, is_video: bool) -> float:
    own = profile.object_px or max(min(_VIDEO_MIN_HEIGHT, frame.height / 10), MIN_HEIGHT)
    if is_video:
        return own
    if not profile.grows_min_height:
        return own * max(math.sqrt(frame.width * frame.height / _LARGE_STILL), 1)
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
        least = _LEAST_VIDEO_BUDGET if self.is_video else profile.least_still_budget
        usual = max(int(lattice.count * profile.budget_share), least)
        return self.options.budget or min(usual, MAX_BUDGET)

    def measure(
        self,
        frame: Frame,
        rng: np.random.Generator,
        proposal: Proposal | None = None,
        draws: int | None = None,
        ranking: Ranking | None = None,
        effort: Effort | None = None,
    ) -> Measurement:
        """Algorithm 1. A filter has its own first `proposal`, `ranking` and `effort`, and `draws` fewer particles."""
        profile, lattice = self.profile, self.lattice(frame)
        scan = self.classifier.prepare(frame, lattice.min_size)
        budget = self.budget(lattice)
        if self.options.search == "sliding":
            retained = search_sliding(scan, profile, lattice)
        else:
            proposal = proposal or Uniform(lattice, profile)
            retained = search_particles(scan, profile, lattice, proposal, draws or budget, rng)
        windows, scores = ranking(retained) if ranking else best_first(retained, profile.urgent)
        resolution = scan.resolve(windows, scores, effort or Effort(budget))
        modes = find_modes(resolution, profile)
        return Measurement(modes, windows, resolution.examined, retained.scored, retained.stages)
