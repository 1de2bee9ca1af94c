"""Cascade thresholds for a model that has none, from its own weights and threshold.

Each layer adds a term to a window's sum. Take the terms as independent Gaussians, with means and deviations that
follow from the weights. Given that they add up to the threshold, each partial sum is Gaussian too: a Brownian bridge
from the bias to the threshold. Its floor lies some deviations below its mean, and better windows pass more easily.
"""

from typing import NamedTuple, Self

import numpy as np

from detector.arrays import Doubles, Floats
from detector.classifiers.dpm.features import BASIS
from detector.classifiers.dpm.star import Stars

# Near the most likely values, given the sums of 23 published models on the objects of voc-train and inria-train.
_MEAN_CELL = 0.88  # its first component; the others average zero
_CHOICE = 0.14  # what a part gains by choosing its place, in norms of its projected weights
_PROJECTED_DEVIATION, _LEFT_OUT_DEVIATION = 0.31, 0.2  # in norms of those weights

_DEVIATIONS = 2.5


class Sums(NamedTuple):
    """What to expect of a window's sum after each layer: (C, layers)."""

    means: Doubles
    variances: Doubles

    @classmethod
    def of(cls, stars: Stars) -> Self:
        inside = stars.weights[..., :-1]
        projected = np.einsum("cfyxk,pk->cfyxp", inside, BASIS[:-1, :-1])
        kept = np.square(projected).sum(axis=(2, 3, 4), dtype=float)
        left_out = (np.square(inside).sum(axis=(2, 3, 4), dtype=float) - kept).clip(1e-12)
        means = _MEAN_CELL * projected[..., 0].sum(axis=(2, 3), dtype=float)
        means[:, 1:] += _CHOICE * np.sqrt(kept[:, 1:])
        return cls(
            stars.biases.mean(axis=1, keepdims=True) + _by_layer(means, np.zeros_like(means)),
            _by_layer(_PROJECTED_DEVIATION**2 * kept, _LEFT_OUT_DEVIATION**2 * left_out),
        )

    @property
    def deviation(self) -> float:
        """Of the last sum: the scale of the model's scores."""
        return float(np.sqrt(self.variances[:, -1]).mean())

    def floors(self, threshold: float) -> Floats:
        shares = self.variances / self.variances[:, -1:]
        bridge = self.means + shares * (threshold - self.means[:, -1:])
        return np.asarray(bridge - _DEVIATIONS * np.sqrt(self.variances * (1 - shares)), np.float32)


def open_floors(stars: Stars, threshold: float) -> Floats:
    """Those of a plain DPM, which rejects nothing before every part has its place."""
    floors = np.full((len(stars.weights), stars.layers), -np.inf, np.float32)
    floors[:, stars.layers // 2 :] = threshold
    return floors


def _by_layer(projected: Doubles, left_out: Doubles) -> Doubles:
    """Running totals (C, layers) of each filter's two terms (C, F), in the order of the cascade."""
    return np.hstack([projected[:, :1], left_out[:, :1], projected[:, 1:], left_out[:, 1:]]).cumsum(axis=1)
