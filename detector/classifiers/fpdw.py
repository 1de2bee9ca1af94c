"""`fpdw`: a soft cascade on channel features decides alone."""

import math
from dataclasses import dataclass
from typing import Self

from detector.arrays import Floats
from detector.classifiers.cascade import CascadeScan, Trees
from detector.frame import Frame
from detector.modelfile import ModelFile
from detector.seam import Effort, Profile, Resolution, Responses

_USUAL_SIZE = 0.25  # of the frame's height
_PRIOR_RANGE = (-0.7, 1.1)  # in log size around that: distant people must not be ruled out


@dataclass(frozen=True)
class Fpdw:
    """A window's logit is `slope` * (raw score + `size_prior` * log relative size - `midpoint`).

    Small windows are far more numerous than large ones, so each is less likely to hold a person.
    """

    profile: Profile
    trees: Trees
    slope: float
    midpoint: float
    size_prior: float

    @classmethod
    def from_file(cls, model: ModelFile) -> Self:
        return cls(model.profile, Trees.from_arrays(model.arrays), *map(float, model.arrays["calibration"]))

    def prepare(self, frame: Frame, min_size: float) -> "_Scan":
        return _Scan(self, frame, CascadeScan(frame, self.trees.template, min_size))


@dataclass(frozen=True)
class _Scan:
    model: Fpdw
    frame: Frame
    cascade: CascadeScan

    def respond(self, windows: Floats) -> Responses:
        return self.cascade.respond(windows, self.model.trees)

    def resolve(self, windows: Floats, scores: Floats, effort: Effort) -> Resolution:
        relative = (windows[:, 2] - math.log(_USUAL_SIZE * self.frame.height)).clip(*_PRIOR_RANGE)
        logits = self.model.slope * (scores + self.model.size_prior * relative - self.model.midpoint)
        return Resolution.of_windows(windows, self.model.profile.aspect, logits)
