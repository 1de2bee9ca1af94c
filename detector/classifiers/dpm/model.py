"""The classifier: a star cascade behind the seam."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from detector.arrays import Doubles, Floats, kernel
from detector.boxes import distinct
from detector.classifiers.dpm import brief
from detector.classifiers.dpm.cascade import Cascade, Verdicts, judge
from detector.classifiers.dpm.features import Words
from detector.classifiers.dpm.filters import Filters
from detector.classifiers.dpm.floors import Sums, open_floors
from detector.classifiers.dpm.pyramid import CELL_PX, OCTAVE, Pyramid, level_for
from detector.classifiers.dpm.star import Published, Stars, check_array
from detector.frame import Frame
from detector.modelfile import ModelFile
from detector.options import MIN_HEIGHT
from detector.seam import Effort, Profile, Resolution, Responses, sigmoid
from detector.search.schedule import Schedule

KIND = "dpm"

_MAX_LABEL = 64
# An SVM holds background under -1. A file's own threshold is kept within this range round that: a higher one drops the
# doubtful windows that lead particles to an object, and a lower one keeps only more background.
_THRESHOLDS = (-1.1, -1.0)
# Without labels to calibrate on, 0.5 is this far above -1, in deviations of the model's scores; -1 is this logit below.
_MIDPOINT_DEVIATIONS, _LEAST_RISE, _MARGIN_LOGIT = 1.5, 0.1, 2.5
# The response of the smallest windows is lower by this share, and that of windows this much larger is whole.
_SMALL_DISCOUNT, _LARGE_GROWTH = 0.2, math.log(4)

_SCHEDULE = Schedule(
    stage_count=3,
    count_rate=-1.5,
    exponent=7,
    exponent_rate=0.3,
    variance_rate=0,
    draws_per_response=70,
    early_jump=True,
    jump_below=0.36,
)


@dataclass(frozen=True, eq=False)
class Dpm:
    """A window's logit is `slope` * (score - `midpoint`). `floors` (C, layers) are the cascade's thresholds."""

    profile: Profile
    stars: Stars
    floors: Floats
    slope: float
    midpoint: float
    is_screened: bool = False
    is_plain: bool = False

    @classmethod
    def from_published(cls, model: Published) -> Self:
        if not 1 <= len(model.label) <= _MAX_LABEL:
            raise ValueError(f"its label must have from 1 to {_MAX_LABEL} characters")
        if not math.isfinite(model.threshold):
            raise ValueError(f"its threshold is {model.threshold}")
        threshold, sums = min(max(model.threshold, _THRESHOLDS[0]), _THRESHOLDS[1]), Sums.of(model.stars)
        rise = max(_MIDPOINT_DEVIATIONS * sums.deviation, _LEAST_RISE)
        profile = _profile(model.label, model.stars, threshold)
        return cls(profile, model.stars, sums.floors(threshold), _MARGIN_LOGIT / rise, rise - 1)

    @classmethod
    def from_file(cls, model: ModelFile) -> Self:
        stars, floors = Stars.from_arrays(model.arrays), model.arrays["floors"]
        check_array("floors", floors, (len(stars.weights), stars.layers))
        check_array("calibration values", model.arrays["calibration"], (2,))
        slope, midpoint = model.arrays["calibration"].astype(float).tolist()
        return cls(model.profile, stars, np.ascontiguousarray(floors, np.float32), slope, midpoint)

    def to_file(self) -> ModelFile:
        calibration = np.array([self.slope, self.midpoint])
        return ModelFile(KIND, self.profile, {**self.stars.arrays(), "floors": self.floors, "calibration": calibration})

    def screened(self) -> Self:
        return replace(self, is_screened=True)

    def plain(self) -> Self:
        """Its copy without the cascade: every part is tried whole at every place, in every window."""
        return replace(self, floors=open_floors(self.stars, self.profile.threshold), is_plain=True)

    def prepare(self, frame: Frame, min_size: float) -> "DpmScan":
        first_level = level_for(math.log(min_size) + self.cascade.log_stride)
        return DpmScan(self, Pyramid.of(frame, first_level - OCTAVE), first_level, math.log(min_size))

    @cached_property
    def cascade(self) -> Cascade:
        stars = self.stars
        return Cascade(
            Filters.of(stars),
            self.floors,
            stars.biases,
            float(stars.small_px),
            stars.regression,
            brief.draw_tests(stars, brief.BITS if self.is_screened else 0),
            self.is_plain,
            -math.log(max(_window_cells(stars))),
        )


@dataclass(frozen=True)
class DpmScan:
    model: Dpm
    pyramid: Pyramid
    first_level: int  # of the pyramid
    log_min_size: float
    _boxes: dict[bytes, list[float]] = field(default_factory=dict)  # of the accepted windows

    def judge(self, windows: Floats) -> Verdicts:
        windows = np.ascontiguousarray(windows, np.float32)
        return judge(windows, self.model.cascade, self.pyramid.store, self.first_level)

    def respond(self, windows: Floats) -> Responses:
        verdicts, threshold = self.judge(windows), self.model.profile.threshold
        if len(accepted := np.flatnonzero(verdicts.scores > threshold)):
            self._boxes.update(zip(_keys(windows[accepted]), verdicts.boxes_xyxy[accepted].tolist(), strict=True))
        logits = np.float32(self.model.slope) * (verdicts.scores - np.float32(threshold))
        growths = windows[:, 2] - np.float32(self.log_min_size)
        return Responses(_responses(verdicts.depths, self.model.stars.layers, logits, growths), verdicts.scores)

    def resolve(self, windows: Floats, scores: Floats, effort: Effort) -> Resolution:
        """Each object's best box. `windows` come best first."""
        boxes: Doubles = np.array([self._boxes[key] for key in _keys(windows)], float).reshape(-1, 4)
        best = distinct(boxes, self.model.profile.max_iou, self.model.profile.max_cover)
        logits = self.model.slope * (scores[best] - self.model.midpoint)
        return Resolution(boxes[best], sigmoid(logits), np.ones(len(windows), np.bool_))


def _keys(windows: Floats) -> list[bytes]:
    return list(np.ascontiguousarray(windows, np.float32).view("V12").ravel().tolist())


@kernel
def _responses(depths: Words, layers: int, excesses: Floats, growths: Floats) -> Floats:
    """Half of R is Chu and Hsu's share of layers passed. The rest is for the logit's excess over the threshold's.

    Small windows are far more numerous than large ones, so each is less likely to hold an object. `growths` are logs
    of their sizes over the least.
    """
    responses = np.empty_like(excesses)
    for i in range(len(depths)):
        response = (depths[i] / layers + (np.tanh(excesses[i]) if excesses[i] > 0 else 0.0)) / 2
        responses[i] = response * (1 - _SMALL_DISCOUNT * min(max(1 - growths[i] / _LARGE_GROWTH, 0.0), 1.0))
    return responses


def _window_cells(stars: Stars) -> tuple[int, int]:
    """The rows and columns of the tallest root, which stands for all: no object that tall is then too small."""
    rows, columns = min(stars.places[:, 0, 2:].tolist(), key=lambda size: (-size[0], size[1]))
    return rows, columns


def _profile(label: str, stars: Stars, threshold: float) -> Profile:
    rows, columns = _window_cells(stars)
    cell = 1 / max(rows, columns)
    # A model that was trained with an extra octave has a bias of its own for roots on cells of half the size.
    first_cell_px = CELL_PX // 2 if stars.small_px == CELL_PX else CELL_PX
    return Profile(
        label=label,
        aspect=columns / rows,
        object_px=max(rows * first_cell_px, MIN_HEIGHT),
        grows_min_height=False,
        stride=cell,
        scale_step=2 ** (1 / OCTAVE),
        # So a root may be nearly half outside the picture.
        inset=(cell, min(2 * cell, 1)),
        threshold=threshold,
        # A level's features cost as much as its windows, so the first stage takes two whole levels an octave: each then
        # holds the parts of another. Later stages pay for a patch of features wherever they land, so they draw few.
        first_level=3,
        level_step=OCTAVE // 2,
        # Narrower than the region of support: those stages climb to a peak that the first has already found.
        support=(0.225 * cell, max(0.375, 0.025 * rows) * cell, 0.06),
        schedule=_SCHEDULE,
        budget_share=0.235,
        bandwidth=(0.02, 0.02, 0.02),
        max_iou=0.4,
        max_cover=0.7,
    )
