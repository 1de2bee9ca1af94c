"""What a filter knows of a frame besides its sure detections, for rules that judge distance and movement."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from detector.arrays import Floats
from detector.detections import Detections
from tracking.ground import Ground

_ROWS = 8
_PATCH_WIDTH, _PATCH_HEIGHT = 0.4, 0.9  # of a window: the part that `Motion.share` reads
_LEAST_VISIBLE = 0.3  # so that a corner of a box cannot speak for the whole


@dataclass(frozen=True)
class Surroundings:
    """It holds until the pipeline's next frame.

    `detections` include the doubtful. `changes` gives the lately changed share of each window, as `Motion.share` does.
    """

    detections: Detections
    ground: Ground
    changes: Callable[[Floats], Floats]

    def changed_share(self, box: Sequence[float], hidden_by: Sequence[Sequence[float]] = ()) -> float:
        """How much of `box` has lately changed, leaving out what lies in the boxes `hidden_by`."""
        x1, y1, x2, y2 = box
        size = max(y2 - y1, 1.0) / _ROWS / _PATCH_HEIGHT
        columns = max(math.ceil((x2 - x1) / size / _PATCH_WIDTH), 1)
        xs, ys = (
            x1 + (np.arange(columns) + 0.5) * (x2 - x1) / columns,
            y1 + (np.arange(_ROWS) + 0.5) * (y2 - y1) / _ROWS,
        )
        windows = np.column_stack([np.tile(xs, _ROWS), np.repeat(ys, columns), np.full(_ROWS * columns, np.log(size))])
        centres, others = windows[:, None, :2], np.array(hidden_by, float).reshape(-1, 4)
        visible = windows[~np.any(np.all((centres > others[:, :2]) & (centres < others[:, 2:]), axis=2), axis=1)]
        return float(self.changes(visible.astype(np.float32)).sum() / max(len(visible), _LEAST_VISIBLE * len(windows)))
