"""`face`, and any other OpenCV Haar cascade: Viola and Jones's detector on our own kernels."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2.data
import numpy as np

from detector.arrays import Floats, kernel
from detector.classifiers.haar.cascade import Cascade
from detector.classifiers.haar.reading import read_cascade
from detector.classifiers.haar.tiles import Pyramid
from detector.frame import Frame
from detector.modelfile import ModelFile
from detector.seam import Effort, Profile, Resolution, Responses
from detector.search.lattice import lattice_for
from detector.search.schedule import Schedule

_FACE_FILE = "haarcascade_frontalface_default.xml"
_LABELS = {"frontalface": "face", "profileface": "face"}

_MAX_HITS = 8192  # far above those of any crowd: it bounds the time that a weak cascade can cost
# Two hits vote for each other up to this far apart: in sizes, and in log size.
_REACH, _LOG_REACH = 0.2, 0.5
# Small windows are far more numerous than large ones, so each is less likely to hold an object.
_SIZE_PRIOR, _PRIOR_RANGE = 0.5, 1.4  # votes count by size to this power, up to this log size above the cascade's
# A face cascade fires most from brow to chin, and people draw the box from the hairline.
_FACE_GROWTH = 1.15


def profile_for(label: str, cascade: Cascade) -> Profile:
    """The settings of `face`, fitted to the cascade's window and length."""
    width, height = cascade.window.tolist()
    side, exponent = max(width, height), 3.2
    # Passing as many stages of a longer cascade gives a lower response, and should earn as many draws.
    draws = 190 * max(len(cascade.ends) / 25, 1) ** exponent
    return Profile(
        label=label,
        aspect=width / height,
        object_px=height,
        grows_min_height=False,
        stride=max(1 / side, 0.01),
        scale_step=1.2,
        inset=(width / side / 2, height / side / 2),
        threshold=-0.5,
        # The region of support is three levels deep but only three pixels wide, so few levels are searched closely.
        first_level=2,
        level_step=3,
        support=(0.052, 0.044, 0.15),
        # What costs is a window that goes deep. So the response sets the later stages' sizes, and not the budget.
        schedule=Schedule(
            count_rate=-0.2, exponent=exponent, exponent_rate=0.35, variance_rate=-0.3, draws_per_response=draws
        ),
        budget_share=0.125,
        least_still_budget=4000,
        bandwidth=(0.1, 0.1, 0.2),
        max_iou=0.3,
        max_cover=0.7,
        particles_per_mode=120,
    )


@dataclass(frozen=True)
class Haar:
    """A hit's logit is `slope` * log(its votes / `midpoint`): an object draws many overlapping hits, clutter few."""

    cascade: Cascade
    profile: Profile
    growth: float = 1.0  # of a box over its window
    slope: float = 2.5
    midpoint: float = 5.0

    def __post_init__(self) -> None:
        window = self.cascade.window
        if (self.profile.inset < window / window.max() / 2 - 1e-12).any():
            raise ValueError("its profile's inset lets windows overhang the picture")
        if not all(0 < each < 100 for each in (self.growth, self.slope, self.midpoint)):
            raise ValueError("its calibration is out of range")

    @classmethod
    def from_opencv(cls) -> "Haar":
        return read_haar(Path(cv2.data.haarcascades) / _FACE_FILE)

    @classmethod
    def from_file(cls, model: ModelFile) -> Self:
        return cls(Cascade.from_arrays(model.arrays), model.profile, *map(float, model.arrays["calibration"]))

    def to_file(self) -> ModelFile:
        calibration = np.array([self.growth, self.slope, self.midpoint])
        return ModelFile("haar", self.profile, {**self.cascade.arrays(), "calibration": calibration})

    def prepare(self, frame: Frame, min_size: float) -> "_Scan":
        lattice = lattice_for(frame.width, frame.height, min_size, self.profile)
        return _Scan(self, Pyramid(frame, lattice, self.cascade))


def read_haar(path: Path) -> Haar:
    """An OpenCV cascade file. Its name gives the label."""
    cascade, label = read_cascade(path), label_of(path)
    return Haar(cascade, profile_for(label, cascade), _FACE_GROWTH if label == "face" else 1.0)


def label_of(path: Path) -> str:
    name = path.stem.lower()
    known = next((label for word, label in _LABELS.items() if word in name), None)
    return known or "_".join(re.findall(r"[^\W_]+", name.removeprefix("haarcascade")))[:64] or "object"


@dataclass(frozen=True)
class _Scan:
    model: Haar
    pyramid: Pyramid

    def respond(self, windows: Floats) -> Responses:
        return self.pyramid.respond(windows)

    def resolve(self, windows: Floats, scores: Floats, effort: Effort) -> Resolution:
        model, hits = self.model, windows[:_MAX_HITS]
        relative = np.minimum(hits[:, 2] - np.log(model.cascade.window.max()), _PRIOR_RANGE)
        logits = model.slope * (np.log(_votes(hits) / model.midpoint) + _SIZE_PRIOR * relative)
        grown = hits + np.array([0, 0, math.log(model.growth)], np.float32)
        found = Resolution.of_windows(grown, model.profile.aspect, logits)
        return found._replace(examined=np.arange(len(windows)) < _MAX_HITS)


@kernel
def _votes(hits: Floats) -> Floats:
    """For each hit, how many lie near it, itself among them. A vote fades to nothing with distance."""
    votes, order = np.ones(len(hits), np.float32), np.argsort(hits[:, 0])
    for rank, i in enumerate(order):
        size = math.exp(hits[i, 2])
        for j in order[rank + 1 :]:
            across, down, apart = hits[j, 0] - hits[i, 0], hits[j, 1] - hits[i, 1], hits[j, 2] - hits[i, 2]
            if across > _REACH * size * math.exp(_LOG_REACH / 2):
                break
            distance = (across**2 + down**2) / (_REACH**2 * size**2 * math.exp(apart)) + (apart / _LOG_REACH) ** 2
            votes[i] += max(1 - distance, 0.0)
            votes[j] += max(1 - distance, 0.0)
    return votes
