"""What has never moved, or has a size that cannot be, needs better evidence.

A parked bucket that passed for a person would be reported for ever, and no further look would show otherwise.
"""

from collections import deque

import numpy as np

from detector.arrays import Bytes, Doubles, Floats, Mask, kernel
from detector.boxes import overlaps
from detector.modes import Modes
from tracking.appearance import fit_patch
from tracking.belief import Belief, as_modes, has_moved
from tracking.priors import Priors

# In log odds.
_MOVED_BONUS = 0.15
_SIZE_COST = 1.0

_LIVELY_S = 8.0  # how long a change in a mode's pixels counts
_TRAVEL = 0.6  # sizes from where it stood
_EARLIER_S = 5.0  # scenery is known from a frame that is between this and twice this old
_AT_REST = 0.25  # of movement
_UNCHANGED = 0.12  # of a patch's mismatch
_PART_COVER, _PART_IOU = 0.85, 0.2  # a box this far inside another, and this much smaller, is a head or a bag


class Clutter:
    def __init__(self, priors: Priors, still_cost: float) -> None:
        self._priors, self._still_cost = priors, still_cost
        self._earlier = deque[tuple[float, tuple[Bytes, ...]]](maxlen=2)  # times and lumas of frames

    def weigh(self, belief: Belief, luma: tuple[Bytes, ...], now_s: float, elapsed_s: float) -> None:
        """Bring each mode's prior up to date, and its evidence with it."""
        if not self._earlier or now_s - self._earlier[-1][0] > _EARLIER_S:
            self._earlier.append((now_s, luma))
        modes = as_modes(belief)
        windows = modes.means.astype(np.float32)
        movement = self._priors.movement(windows)
        is_odd = are_parts(modes.boxes(), modes) | (self._priors.ground.excludes(windows) & ~belief["has_travelled"])
        _settle_on_scenery(belief, movement, *self._earlier[0])
        _weigh(belief, movement, is_odd, self._still_cost, now_s, np.exp(-elapsed_s / _LIVELY_S))


def are_parts(boxes: Doubles, modes: Modes) -> Mask:
    """Which `boxes` are small parts of a mode that is more likely there than not."""
    wholes = modes.boxes()[modes.scores > 0.5]
    iou, cover = overlaps(boxes, wholes)
    is_shorter = (boxes[:, 3] - boxes[:, 1])[:, None] < wholes[:, 3] - wholes[:, 1]
    return np.asarray(((cover > _PART_COVER) & (iou < _PART_IOU) & is_shorter).any(axis=1))


@kernel
def _settle_on_scenery(belief: Belief, movement: Floats, then_s: float, luma_then: tuple[Bytes, ...]) -> None:
    """A mode that has come to rest on something that was there before it has lost its object to that thing.

    A post that a person walked past would otherwise inherit their movement and their evidence.
    """
    for i, mode in enumerate(belief):
        has_arrived = mode.stood_s > then_s and has_moved(mode) > _AT_REST > movement[i]
        if has_arrived and fit_patch(mode.patch.copy(), luma_then, mode.mean, mode.log_aspect)[2] < _UNCHANGED:
            mode.has_travelled, mode.liveliness, mode.peak = False, 0.0, min(mode.peak, 0.0)
            mode.stood_at[:] = mode.mean[:2]


@kernel
def _weigh(belief: Belief, movement: Floats, is_odd: Mask, still_cost: float, now_s: float, decay: float) -> None:
    for i, mode in enumerate(belief):
        if np.hypot(mode.mean[0] - mode.stood_at[0], mode.mean[1] - mode.stood_at[1]) > _TRAVEL * np.exp(mode.mean[2]):
            mode.has_travelled, mode.stood_at[:], mode.stood_s = True, mode.mean[:2], now_s
        mode.liveliness = max(movement[i], decay * mode.liveliness)
        moved = has_moved(mode)
        prior = moved * _MOVED_BONUS - (1 - moved) * still_cost - _SIZE_COST * is_odd[i]
        mode.evidence += prior - mode.prior
        mode.prior = prior
