"""`hog`: Dalal and Triggs's detector, on our own features, with the people SVM that comes with OpenCV."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from detector.arrays import Floats
from detector.classifiers.hog.blocks import CELL
from detector.classifiers.hog.pyramid import OBJECT_PX, Pyramid, Svm
from detector.frame import Frame
from detector.modelfile import ModelFile
from detector.seam import Effort, Profile, Resolution, Responses
from detector.search.lattice import lattice_for
from detector.search.schedule import Schedule

PROFILE = Profile(
    label="person",
    aspect=0.41,
    object_px=OBJECT_PX,
    stride=CELL / OBJECT_PX,
    scale_step=1.05,
    # A window overhangs the frame by up to 16 of its pixels: the margin around the person.
    inset=(16 / OBJECT_PX, 48 / OBJECT_PX),
    threshold=-0.5,
    # Features cost far more than windows, and the margin falls off within one stride. So the first stage takes whole
    # levels, and the second spends a patch of features only on the few windows that look like someone.
    first_level=6,
    level_step=None,
    support=(0.04, 0.04, 0.1),
    schedule=Schedule(stage_count=2, count_rate=-3, exponent=2, draws_per_response=5),
    budget_share=0.112,
    bandwidth=(0.03, 0.03, 0.03),
    max_iou=0.4,
    max_cover=0.9,
)


@dataclass(frozen=True)
class Hog:
    """A window's logit is `slope` * (margin - `midpoint`): a is -`slope` in equation 3, and c is -`midpoint`."""

    svm: Svm
    profile: Profile = PROFILE
    slope: float = 2.5
    midpoint: float = 0.3

    @classmethod
    def from_opencv(cls) -> Self:
        return cls(Svm.from_opencv(np.asarray(cv2.HOGDescriptor.getDefaultPeopleDetector(), np.float32).ravel()))

    @classmethod
    def from_file(cls, model: ModelFile) -> Self:
        slope, midpoint = map(float, model.arrays["calibration"])
        return replace(cls.from_opencv(), profile=model.profile, slope=slope, midpoint=midpoint)

    def to_file(self) -> ModelFile:
        """The settings only: the SVM stays with OpenCV."""
        return ModelFile("hog", self.profile, {"calibration": np.array([self.slope, self.midpoint])})

    def prepare(self, frame: Frame, min_size: float) -> "_Scan":
        return _Scan(self, Pyramid(frame.rgb, lattice_for(frame.width, frame.height, min_size, self.profile)))

    def logits(self, margins: Floats) -> Floats:
        return np.float32(self.slope) * (margins - np.float32(self.midpoint))


@dataclass(frozen=True)
class _Scan:
    model: Hog
    pyramid: Pyramid

    def respond(self, windows: Floats) -> Responses:
        margins = self.pyramid.margins(windows, self.model.svm)
        # Equation 3: R(w) = 1 / (1 + exp(a (M(w) + c)))
        return Responses(1 / (1 + np.exp(-self.model.logits(margins))), margins)

    def resolve(self, windows: Floats, scores: Floats, effort: Effort) -> Resolution:
        return Resolution.of_windows(windows, self.model.profile.aspect, self.model.logits(scores))
