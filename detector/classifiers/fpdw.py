"""`fpdw`: a soft cascade on channel features decides alone."""

from dataclasses import dataclass
from typing import Self

from detector.arrays import Floats
from detector.classifiers.cascade import CascadeScan, Trees
from detector.frame import Frame
from detector.modelfile import ModelFile
from detector.seam import Profile, Resolution, Responses


@dataclass(frozen=True)
class Fpdw:
    """A window's logit is `slope` * (raw score - `midpoint`)."""

    profile: Profile
    trees: Trees
    slope: float
    midpoint: float

    @classmethod
    def from_file(cls, model: ModelFile) -> Self:
        return cls(model.profile, Trees.from_arrays(model.arrays), *map(float, model.arrays["calibration"]))

    def prepare(self, frame: Frame, min_size: float) -> "_Scan":
        return _Scan(self, CascadeScan(frame, self.trees.template, min_size))


@dataclass(frozen=True)
class _Scan:
    model: Fpdw
    cascade: CascadeScan

    def respond(self, windows: Floats) -> Responses:
        return self.cascade.respond(windows, self.model.trees)

    def resolve(self, windows: Floats, scores: Floats, budget: int) -> Resolution:
        logits = self.model.slope * (scores - self.model.midpoint)
        return Resolution.of_windows(windows, self.model.profile.aspect, logits)
