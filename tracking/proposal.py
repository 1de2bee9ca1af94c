"""Equation 6: where a frame's first particles go."""

import numpy as np

from detector.arrays import Floats
from detector.modes import Modes
from detector.search.proposals import Blend, Kernels, Points

_MAX_BETA = 0.6
_DOUBTFUL = 0.2  # a mode with a lower score gets no particles: even one would cost the features around it


def first_proposal(predicted: Modes, uniform: Floats, particles_per_mode: int, most: int) -> tuple[Blend, int]:
    """q_0 = β p(X_t | Z_1:t-1) + (1 - β) U, and how many particles to draw from it, which is at most `most`.

    `uniform` is this frame's part of the sweep, and each mode asks for particles in proportion to its score. So β
    varies, and the cost follows the scene.
    """
    weights = np.where(predicted.scores > _DOUBTFUL, predicted.scores, 0).astype(np.float32)
    wanted = round(particles_per_mode * float(weights.sum()))
    count = max(min(len(uniform) + wanted, most), 1)
    beta = min(wanted / count, max(1 - len(uniform) / count, _MAX_BETA))
    prediction = Kernels(predicted.means.astype(np.float32), weights, predicted.spreads())
    return Blend([(beta, prediction), (1 - beta, Points(uniform))]), count
