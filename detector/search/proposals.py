"""The distributions that particle windows are drawn from. All are sampled evenly, with a random shift."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Protocol

import numpy as np

from detector.arrays import Doubles, Floats, kernel
from detector.seam import Profile
from detector.search.lattice import COLUMNS, LEFT, LOG_SIZE, ROWS, STRIDE, TOP, Lattice
from detector.search.levels import visited_levels

NO_WINDOWS: Floats = np.empty((0, 3), np.float32)

_EDGE_ALLOWANCE = 1.02

# An additive low-discrepancy sequence (steps 1/g, 1/g², 1/g³ with g⁴ = g + 1) through the normal's quantiles:
# any run of it covers a kernel more evenly than random draws, and costs no generator calls.
_NORMALS: Floats = np.vectorize(NormalDist().inv_cdf, otypes=[np.float32])(
    (0.5 + np.arange(1, 2049)[:, None] / 1.2207440846057596 ** np.arange(1, 4)) % 1
)


class Proposal(Protocol):
    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """At most `count` points (n, 3) of the state space."""


@dataclass(frozen=True)
class Uniform:
    """U(X): a staggered grid on each visited level, so that density falls as 1 / size²."""

    lattice: Lattice
    profile: Profile

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        visited = visited_levels(self.lattice, self.profile, count / _EDGE_ALLOWANCE)
        elongation = self.profile.support[1] / self.profile.support[0]
        return _staggered(visited, elongation, count, rng.random(2))


@dataclass(frozen=True)
class Kernels:
    """Gaussians at `centres` (n, 3), of any total weight. `spreads` is (n, 3), or (1, 3) for all; see `Spread`."""

    centres: Floats
    weights: Floats
    spreads: Doubles
    draws_per_weight: float | None = None  # a limit, so that weak evidence leaves the budget unspent

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        if self.draws_per_weight is not None:
            count = min(count, round(self.draws_per_weight * float(self.weights.sum())))
        return _scatter(self.centres, self.weights, self.spreads, count, rng.random(), _NORMALS)


@dataclass(frozen=True)
class Points:
    """Points drawn beforehand, thinned evenly if fewer are asked for."""

    points: Floats

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        if count >= len(self.points):
            return self.points
        chosen = (np.arange(count) + rng.random()) * len(self.points) // max(count, 1)
        return self.points.take(chosen.astype(int), axis=0)


@dataclass(frozen=True)
class Blend:
    """A weighted sum of proposals. The shares add up to 1."""

    parts: Sequence[tuple[float, Proposal]]

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return np.concatenate([part.draw(int(share * count), rng) for share, part in self.parts])


def blend(old: Proposal, new: Proposal, share: float) -> Proposal:
    """(1 - share) * old + share * new."""
    return new if share >= 1 else Blend([(1 - share, old), (share, new)])


@kernel
def _staggered(levels: Doubles, elongation: float, count: int, shift: Doubles) -> Floats:
    """Spacings are in lattice strides, the same on every level, with rows `elongation` times as far apart."""
    points, made = np.empty((count, 3), np.float32), 0
    if count == 0:
        return points
    # Aim a little low, since rounding at the edges varies the count. Largest first: any excess costs the least.
    cell = _EDGE_ALLOWANCE * (levels[:, COLUMNS] * levels[:, ROWS]).sum() / count
    across = max(np.sqrt(cell / elongation), 1.0)
    down = max(cell / across, 1.0)
    for k in range(len(levels) - 1, -1, -1):
        level, line = levels[k], 0
        row = (shift[1] + k / 2) % 1 * down
        while row < level[ROWS]:
            column = (shift[0] + line / 2 + k / 4) % 1 * across
            while column < level[COLUMNS] and made < count:
                points[made, 0] = level[LEFT] + (column - 0.5) * level[STRIDE]
                points[made, 1] = level[TOP] + (row - 0.5) * level[STRIDE]
                points[made, 2] = level[LOG_SIZE]
                made += 1
                column += across
            row += down
            line += 1
    return points[:made]


@kernel
def _scatter(centres: Floats, weights: Floats, spreads: Doubles, count: int, shift: float, normals: Floats) -> Floats:
    """Systematic resampling: each kernel gets its share of `count`, to within one point."""
    total = 0.0
    for weight in weights:
        total += weight
    points, made = np.empty((count, 3), np.float32), 0
    if not total > 0:
        return points[:0]
    owed, first = shift, int(shift * len(normals))
    for j in range(len(centres)):
        owed += weights[j] * (count / total)
        if owed < made + 1:
            continue
        size, s = np.exp(centres[j, 2]), min(j, len(spreads) - 1)
        while made < min(int(owed), count):
            n = (first + made) & (len(normals) - 1)
            points[made, 0] = centres[j, 0] + normals[n, 0] * spreads[s, 0] * size
            points[made, 1] = centres[j, 1] + normals[n, 1] * spreads[s, 1] * size
            points[made, 2] = centres[j, 2] + normals[n, 2] * spreads[s, 2]
            made += 1
    return points[:made]
