"""`covariance`: Tuzel, Porikli and Meer's detector (Gualdi et al., section 4.1.1)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from detector.arrays import Floats
from detector.classifiers.covariance.cascade import Learners
from detector.classifiers.covariance.pyramid import Pyramid
from detector.frame import Frame
from detector.modelfile import ModelFile
from detector.seam import Effort, Profile, Resolution, Responses


@dataclass(frozen=True)
class Covariance:
    """A window's logit is `slope` * (raw score - `midpoint`)."""

    profile: Profile
    learners: Learners
    slope: float
    midpoint: float

    @classmethod
    def from_file(cls, model: ModelFile) -> Self:
        calibration = np.asarray(model.arrays["calibration"], float)
        if calibration.shape != (2,) or not np.isfinite(calibration).all():
            raise ValueError("expected the calibration to be a slope and a midpoint")
        return cls(model.profile, Learners.from_arrays(model.arrays), *calibration.tolist())

    def prepare(self, frame: Frame, min_size: float) -> "_Scan":
        return _Scan(self, Pyramid(frame, min_size))


@dataclass(frozen=True)
class _Scan:
    model: Covariance
    pyramid: Pyramid

    def respond(self, windows: Floats) -> Responses:
        return self.model.learners.respond(self.pyramid, windows)

    def resolve(self, windows: Floats, scores: Floats, effort: Effort) -> Resolution:
        logits = self.model.slope * (scores - self.model.midpoint)
        return Resolution.of_windows(windows, self.model.profile.aspect, logits)
