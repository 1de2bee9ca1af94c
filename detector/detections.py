"""What a frame holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from detector.arrays import Doubles, Ints, Mask


@dataclass(frozen=True)
class Detections:
    """n objects, best first. Boxes are in pixels of the upright picture; `track_ids` exist for filtered video."""

    boxes_xyxy: Doubles
    scores: Doubles
    labels: NDArray[np.str_]
    track_ids: Ints | None = None

    def __post_init__(self) -> None:
        count = len(self.scores)
        if self.boxes_xyxy.shape != (count, 4):
            raise ValueError(f"expected boxes of shape ({count}, 4), got {self.boxes_xyxy.shape}")
        if len(self.labels) != count or (self.track_ids is not None and len(self.track_ids) != count):
            raise ValueError(f"expected a label and a track id for each of {count} scores")

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, chosen: Ints | Mask) -> Self:
        track_ids = None if self.track_ids is None else self.track_ids[chosen]
        return type(self)(self.boxes_xyxy[chosen], self.scores[chosen], self.labels[chosen], track_ids)

    def above(self, min_score: float) -> Self:
        return self[self.scores >= min_score]

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """All of `parts` (at least one), best first."""
        track_ids = [part.track_ids for part in parts if part.track_ids is not None]
        merged = cls(
            np.concatenate([part.boxes_xyxy for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate(track_ids) if track_ids else None,
        )
        return merged[np.argsort(-merged.scores, kind="stable")]
