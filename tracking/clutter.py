"""What has never moved, or has a size that cannot be, needs better evidence.

A parked bucket that passed for a person would be reported for ever, and no further look would show otherwise.
"""

import numpy as np

from detector.arrays import Doubles, Floats, Mask, kernel
from detector.boxes import overlaps
from detector.modes import Modes
from tracking.belief import Belief, as_modes
from tracking.priors import Priors

# In log odds.
_MOVED_BONUS = 0.15
_SIZE_COST = 1.0

_LIVELY_S = 8.0  # how long a change in a mode's pixels counts; one that has travelled counts as moving for good
_TRAVEL = 0.6  # sizes from where it was born
_PART_COVER, _PART_IOU = 0.85, 0.2  # a box this far inside another, and this much smaller, is a head or a bag


def weigh(belief: Belief, priors: Priors, still_cost: float, elapsed_s: float) -> None:
    """Bring each mode's prior up to date, and its evidence with it."""
    modes = as_modes(belief)
    windows = modes.means.astype(np.float32)
    is_odd = are_parts(modes.boxes(), modes) | (priors.ground.excludes(windows) & ~belief["has_travelled"])
    _weigh(belief, priors.movement(windows), is_odd, still_cost, np.exp(-elapsed_s / _LIVELY_S))


def are_parts(boxes: Doubles, modes: Modes) -> Mask:
    """Which `boxes` are small parts of a mode that is more likely there than not."""
    wholes = modes.boxes()[modes.scores > 0.5]
    iou, cover = overlaps(boxes, wholes)
    is_shorter = (boxes[:, 3] - boxes[:, 1])[:, None] < wholes[:, 3] - wholes[:, 1]
    return np.asarray(((cover > _PART_COVER) & (iou < _PART_IOU) & is_shorter).any(axis=1))


@kernel
def _weigh(belief: Belief, movement: Floats, is_odd: Mask, still_cost: float, decay: float) -> None:
    for i, mode in enumerate(belief):
        distance = np.hypot(mode.mean[0] - mode.born_at[0], mode.mean[1] - mode.born_at[1])
        mode.has_travelled |= distance > _TRAVEL * np.exp(mode.mean[2])
        mode.liveliness = max(movement[i], decay * mode.liveliness)
        moved = max(mode.liveliness, np.float64(mode.has_travelled))
        prior = moved * _MOVED_BONUS - (1 - moved) * still_cost - _SIZE_COST * is_odd[i]
        mode.evidence += prior - mode.prior
        mode.prior = prior
