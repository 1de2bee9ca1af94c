"""The one interface between searches and classifiers.

A window is a float32 row (centre x, centre y, log size) in pixels of the frame. Its size is the longer side of the
object that it would hold, without any margin that the classifier looks at.
"""

import math
from typing import Annotated, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from pydantic import BaseModel, Field

from detector.arrays import Doubles, Floats, Mask
from detector.boxes import to_boxes
from detector.frame import Frame
from detector.search.schedule import Schedule

Fraction = Annotated[float, Field(gt=0, le=1)]
Spread = tuple[Fraction, Fraction, Fraction]
"""Standard deviations: of x and y as fractions of the window's size, and of log size."""


class Profile(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """All that a search knows of a classifier. Lengths are fractions of the window's size unless named in pixels."""

    label: str = Field(min_length=1, max_length=64)
    aspect: float = Field(gt=0, description="the object's usual width / height")
    object_px: float | None = Field(
        default=None, ge=8, description="its height in the classifier's window; None: any height"
    )
    grows_min_height: bool = Field(default=True, description="whether a still's default is at least 48 px at 640")
    min_height_at_1080p: float | None = Field(
        default=None, ge=8, description="if given, the default in any picture up to 1080p, and in proportion beyond"
    )
    stride: float = Field(ge=0.01, le=1, description="between neighbouring windows of the lattice")
    scale_step: float = Field(ge=1.01, le=2, description="between neighbouring levels of the lattice")
    inset: tuple[Fraction, Fraction] = Field(description="how near a window's centre comes to the frame's edges")
    threshold: float = Field(description="the raw score above which a window is retained")
    first_level: int = Field(ge=0, description="the lowest lattice level of the uniform proposal")
    level_step: int | None = Field(ge=1, description="it visits every level_step-th level; None: see `search.levels`")
    support: Spread = Field(description="Σ_1: the region of support")
    schedule: Schedule
    budget_share: Fraction = Field(description="the default budget, as a share of the lattice")
    least_still_budget: int = Field(default=400, ge=1, le=100_000, description="and the least that it is for a photo")
    least_video_budget: int = Field(default=400, ge=1, le=100_000, description="and for a frame of video")
    bandwidth: Spread = Field(description="Σ of the kernels whose modes are the detections")
    max_iou: Fraction = Field(description="modes that overlap more than this are one object")
    max_cover: Fraction = Field(description="the same, for overlap as a fraction of the smaller box")
    particles_per_mode: int = Field(
        default=40, ge=0, description="first-stage particles for a certain mode that a filter predicts"
    )
    still_cost: float = Field(default=0.3, ge=0, description="the log odds that a filter takes from what never moves")
    interval_s: float = Field(default=0.0, ge=0, le=2, description="the least time between a filter's updates")
    urgent: float | None = Field(
        default=None, description="for a `resolve` that judges for itself: the raw score that earns a look at once"
    )
    urgent_rise: float = Field(default=0.0, ge=0, description="in a still, what that gains as a window's size doubles")

    @property
    def looks_again(self) -> bool:
        """Whether `resolve` judges for itself. It then needs no raw score, and is too costly for every window."""
        return self.urgent is not None


def sigmoid(logits: Floats | Doubles) -> Doubles:
    return 0.5 + 0.5 * np.tanh(logits.astype(np.float64) / 2)


class Responses(NamedTuple):
    response: Floats  # R in [0, 1]: equations 2 and 3
    score: Floats  # raw: it ranks windows, and accepts those above the profile's threshold


class Effort(NamedTuple):
    """What a costly `resolve` may spend."""

    budget: int  # the frame's, in windows
    survey: float = 1.0  # from 0 to 1: how closely to look over the whole frame, beside the windows asked about
    mirrored: bool = False  # looks that differ make different mistakes, which a filter averages away
    may_look_twice: bool = True  # in a still, and in the first frame of a video


class Resolution(NamedTuple):
    boxes_xyxy: Doubles  # (m, 4)
    scores: Doubles  # (m,), calibrated to [0, 1]
    examined: Mask  # for each window asked about, whether the budget reached it

    @classmethod
    def of_windows(cls, windows: Floats, aspect: float, logits: Floats) -> Self:
        """The classical answer: each window is the object, with the score sigmoid(logit)."""
        boxes = to_boxes(windows, np.full(len(windows), math.log(aspect)))
        return cls(boxes, sigmoid(logits), np.ones(len(windows), np.bool_))


class Responder(Protocol):
    """The part of a `Scan` that a search needs."""

    def respond(self, windows: Floats) -> Responses:
        """Cheap; steers the search. `windows` (n, 3) lie on the lattice."""


class Scan(Responder, Protocol):
    """A classifier at work on one frame. It computes features only when windows need them."""

    def resolve(self, windows: Floats, scores: Floats, effort: Effort) -> Resolution:
        """The objects in the retained `windows`, which come most urgent first, with their raw `scores`."""


@runtime_checkable
class Classifier(Protocol):
    """Holds no state between frames, so that threads share it."""

    @property
    def profile(self) -> Profile: ...

    def prepare(self, frame: Frame, min_size: float) -> Scan:
        """`min_size` is that of the lattice's first level, in pixels."""


@runtime_checkable
class Screenable(Protocol):
    """A classifier that has a pre-filter (Chu and Hsu, section II.D)."""

    def screened(self) -> Classifier:
        """Its copy with the pre-filter on."""
