"""From resolved boxes to objects: lines 20 to 23 of Algorithm 1."""

from typing import NamedTuple, Self

import numpy as np

from detector.arrays import Doubles, Ints, Mask, kernel
from detector.boxes import distinct, to_boxes, to_windows
from detector.detections import Detections
from detector.frame import Frame
from detector.mixture import Mixture, approximate
from detector.seam import Profile, Resolution

# Keeps odds finite.
_SURE = 1 - 1e-6
# Far above the boxes of any crowd. It bounds the time that a pathological texture can cost.
_MAX_KERNELS = 8192


class Modes(NamedTuple):
    """A mixture with one Gaussian an object. `scores` are confidences: they do not add up to 1."""

    means: Doubles  # (n, 3) windows
    covariances: Doubles  # (n, 3, 3)
    log_aspects: Doubles  # (n,) log(width / height)
    scores: Doubles  # (n,)

    def boxes(self) -> Doubles:
        return to_boxes(self.means, self.log_aspects)

    def spreads(self) -> Doubles:
        """(n, 3) standard deviations, in the units of `Spread`."""
        spreads: Doubles = np.sqrt(self.covariances.diagonal(axis1=1, axis2=2))
        spreads[:, :2] *= np.exp(-self.means[:, 2:])
        return spreads

    def take(self, chosen: Ints | Mask) -> Self:
        return type(self)(*(field[chosen] for field in self))

    def detections(self, label: str, frame: Frame, track_ids: Ints | None = None) -> Detections:
        """The modes as boxes, cut to the frame."""
        boxes = np.minimum(np.maximum(self.boxes(), 0), (frame.width, frame.height) * 2)
        return Detections(boxes, self.scores, np.full(len(boxes), label), track_ids)


def find_modes(resolution: Resolution, profile: Profile) -> Modes:
    """The likelihood p(Z|X), best mode first. A mode has the score of the best box that reached it."""
    order = np.argsort(-resolution.scores, kind="stable")[:_MAX_KERNELS]
    scores = np.minimum(resolution.scores[order], _SURE)
    windows, log_aspects = to_windows(resolution.boxes_xyxy[order])
    odds = scores / (1 - scores) + 1e-9
    mixture, owners = approximate(Mixture(odds, windows, kernel_covariances(windows, np.array(profile.bandwidth))))
    mode_aspects, mode_scores = _pool(owners, odds, log_aspects, scores, mixture.weights)
    modes = Modes(mixture.means, mixture.covariances, mode_aspects, mode_scores)
    # Mean shift leaves apart what overlaps at very different sizes, such as a person and their legs.
    ranked = np.argsort(-mode_scores, kind="stable")
    return modes.take(ranked[distinct(modes.boxes()[ranked], profile.max_iou, profile.max_cover)])


@kernel
def kernel_covariances(windows: Doubles, spread: Doubles) -> Doubles:
    """The diagonal covariance (n, 3, 3), in pixels, that `spread` (3,) gives each of `windows`."""
    covariances = np.zeros((len(windows), 3, 3))
    for i in range(len(windows)):
        size = np.exp(windows[i, 2])
        covariances[i, 0, 0] = (spread[0] * size) ** 2
        covariances[i, 1, 1] = (spread[1] * size) ** 2
        covariances[i, 2, 2] = spread[2] ** 2
    return covariances


@kernel
def _pool(
    owners: Ints, weights: Doubles, log_aspects: Doubles, scores: Doubles, totals: Doubles
) -> tuple[Doubles, Doubles]:
    """Each mode's weighted mean aspect and best score."""
    mode_aspects, mode_scores = np.zeros(len(totals)), np.zeros(len(totals))
    for i, mode in enumerate(owners):
        mode_aspects[mode] += weights[i] * log_aspects[i] / totals[mode]
        mode_scores[mode] = max(mode_scores[mode], scores[i])
    return mode_aspects, mode_scores
