"""What was found in one picture."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from app.media.drawing import draw_detections
from app.media.picture import Picture
from app.media.searching import TimedFindings

NO_TRACK = -1


@dataclass(frozen=True, eq=False)
class Result:
    """n objects, best first."""

    boxes_xyxy: NDArray[np.float64]
    """(n, 4): left, top, right and bottom, in pixels of `image`."""
    scores: NDArray[np.float64]
    """(n,), from 0 to 1."""
    labels: NDArray[np.str_]
    """(n,), such as "person"."""
    track_ids: NDArray[np.int64]
    """(n,): an object keeps its id from frame to frame. In a photo they are all -1."""
    frame: int
    """Its number in its video, from 0."""
    time_s: float
    """Its timestamp in its video."""
    _picture: Picture = field(repr=False)
    _found: TimedFindings = field(repr=False)

    @classmethod
    def _of(cls, picture: Picture, found: TimedFindings, min_score: float) -> Self:
        kept = found.findings.detections.above(min_score)
        track_ids = np.full(len(kept), NO_TRACK) if kept.track_ids is None else kept.track_ids
        return cls(kept.boxes_xyxy, kept.scores, kept.labels, track_ids, picture.index, picture.time_s, picture, found)

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def image(self) -> NDArray[np.uint8]:
        """The upright picture as RGB, (height, width, 3). A video's frame is converted only if this is read."""
        return self._picture.frame.rgb

    def draw(self) -> NDArray[np.uint8]:
        """A copy of `image` with a captioned box on each object."""
        return draw_detections(self.image, self._found.detections)
