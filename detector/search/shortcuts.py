"""Algorithm 1's shortcuts: early jump and adaptive generation (Chu and Hsu), and convergence (Gualdi et al.)."""

import math

import numpy as np

from detector.arrays import Floats, Mask
from detector.boxes import distinct, overlaps, to_boxes
from detector.seam import Profile

# A particle that overlaps a found object this much is on that object. Someone beside or behind it overlaps less.
_SAME_IOU = 0.5
_CELL = 4  # standard deviations of the region of support: about one object


def unexplained(windows: Floats, found: Floats, scores: Floats, profile: Profile) -> Mask:
    """Which `windows` are on none of the objects in the windows `found` so far, with their raw `scores`.

    Chu and Hsu (section II.C) silence every particle inside a found window, and so lose its neighbours in a crowd.
    """
    log_aspect = math.log(profile.aspect)
    objects = to_boxes(found[np.argsort(-scores)], np.full(len(found), log_aspect))
    objects = objects[distinct(objects, _SAME_IOU, 1.0)]
    iou, _ = overlaps(to_boxes(windows, np.full(len(windows), log_aspect)), objects)
    return np.asarray(iou.max(axis=1, initial=0) < _SAME_IOU)


def entropy(windows: Floats, weights: Floats, profile: Profile) -> float:
    """In nats, of the weighted `windows` over cells of the state space: the log of how many places are in question."""
    if not weights.any():
        return 0.0
    side_x, side_y, depth = _CELL * np.array(profile.support)
    layer = np.floor(windows[:, 2] / depth)
    size = np.exp((layer + 0.5) * depth)
    cells = (layer * 2**16 + windows[:, 1] // (side_y * size)) * 2**16 + windows[:, 0] // (side_x * size)
    shares = np.bincount(np.unique(cells, return_inverse=True)[1], weights) / weights.sum()
    return float(-(shares * np.log(shares, where=shares > 0, out=np.zeros_like(shares))).sum())


class Stopping:
    """Decides, after each stage of one search, whether the rest can be left out."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._entropy = math.inf

    def is_due(self, windows: Floats, response: Floats, weights: Floats) -> bool:
        schedule = self._profile.schedule
        # Chu and Hsu, section II.B
        if schedule.early_jump and response.max(initial=0) < schedule.jump_below:
            return True
        if not schedule.converge:
            return False
        # Gualdi et al., section 3.2: the entropy of p_i(Z|X) has settled.
        before, self._entropy = self._entropy, entropy(windows, weights, self._profile)
        return abs(before - self._entropy) < schedule.tolerance
