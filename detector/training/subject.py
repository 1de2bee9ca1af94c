"""What a model learns to find and from which photos, and the settings that follow from the object's shape."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from detector.arrays import Bytes
from detector.classifiers.network.crops import Framing
from detector.seam import Profile
from detector.search.schedule import Schedule
from detector.training.boxes import sizes
from detector.training.network.contract import SMALLEST_ORIGINAL, STRIDE
from detector.training.network.figures import Figures, Workers
from detector.training.sources import Photo

_ASPECTS = (0.25, 4.0)
_LEAST_SIZES = (20, 48)  # the steering costs four times as much at the first
_LEAST_HEIGHT = 12.0
_LEAST_BUDGET = 6000  # it also buys the judge's pixels, of which a larger min height needs no fewer


@dataclass(frozen=True)
class Source:
    """Photos that are drawn from together."""

    photos: list[Photo]
    object_share: float
    """Its relative share of the crops taken round an object."""
    background_share: float
    """Its relative share of the crops taken anywhere."""
    cut_outs: Sequence[Bytes] = ()
    """RGBA pictures of some of its objects, to be pasted into distant views."""


@dataclass(frozen=True)
class Subject:
    label: str
    aspect: float
    """The usual width / height."""
    min_height: float
    """The default, in the pixels of a picture up to 1080p."""
    fall_share: float = 0.0
    """Of the crops, those turned on their side."""
    plant_share: float = 0.0
    """Of the empty crops, those that gain drawn site plant."""
    distant_share: float = 0.15
    """Of the canvases, those that show objects as a distant camera does."""
    still_cost: float = 0.3
    """See `Profile`. People move, so it is higher for them than for things that stand parked."""
    urgent_rise: float = 0.0
    """See `Profile`."""
    most_zoom: float = 1.15
    """See `Framing`."""
    interval_s: float = 0.0
    least_still_budget: int = _LEAST_BUDGET
    """For both, see `Profile`."""
    distant_sizes: tuple[float, float] = (17, 60)
    """The range of an object's longer side in a distant camera's pixels."""
    figures: Figures = field(default_factory=Workers)
    """How cut-outs of it are made and pasted, if its sources have any."""

    @classmethod
    def of(cls, label: str, photos: Sequence[Photo]) -> Self:
        """The median shape, and a min height that reaches the smaller objects as far as that is cheap."""
        boxes = np.concatenate([photo.boxes for photo in photos])
        boxes = boxes[sizes(boxes) >= SMALLEST_ORIGINAL]
        width, height = (boxes[:, 2:] - boxes[:, :2]).T
        aspect = round(float(np.clip(np.median(width / height), *_ASPECTS)), 2)
        least_size = float(np.clip(np.quantile(sizes(boxes), 1 / 3), *_LEAST_SIZES))
        return cls(label, aspect, max(math.floor(least_size / max(aspect, 1)), _LEAST_HEIGHT))

    @property
    def profile(self) -> Profile:
        return Profile(
            label=self.label,
            aspect=self.aspect,
            min_height_at_1080p=self.min_height,
            stride=1 / 6,
            scale_step=2 ** (1 / 3),
            inset=self._by_side(-0.04, 0.3),
            threshold=-4.0,
            first_level=2,
            level_step=3,
            support=(0.18, 0.18, 0.25),
            schedule=Schedule(
                stage_count=3,
                count_rate=-1.6,
                exponent=1.0,
                exponent_rate=0.0,
                variance_rate=-0.8,
                draws_per_response=20,
            ),
            budget_share=0.04,
            least_still_budget=self.least_still_budget,
            least_video_budget=_LEAST_BUDGET,
            bandwidth=(*self._by_side(0.0165, 0.0085, digits=3), 0.03),
            max_iou=0.55,
            max_cover=1.0,
            particles_per_mode=16,
            still_cost=self.still_cost,
            interval_s=self.interval_s,
            urgent=-1.6,
            urgent_rise=self.urgent_rise,
        )

    @property
    def framing(self) -> Framing:
        reach, core = self._by_side(0.43, 0.29), self._by_side(0.19, 0.41)
        return Framing(
            86,
            64,
            150,
            self.most_zoom,
            *reach,
            *core,
            pixels_per_window=50,
            survey_pixels=180_000,
            least_size=52,
            again_share=0.3,
        )

    def least_crop(self, scale: float) -> tuple[int, int]:
        """The width and height of the tightest crop that a network learns from."""
        columns, rows = self._by_side(5, 5)
        return STRIDE * round(scale * columns), STRIDE * round(scale * rows)

    def _by_side(self, margin: float, gain: float, digits: int = 2) -> tuple[float, float]:
        """`margin` + `gain` times the object's usual width, then its height, as fractions of its size."""
        width, height = min(self.aspect, 1), min(1 / self.aspect, 1)
        return round(margin + gain * width, digits), round(margin + gain * height, digits)
