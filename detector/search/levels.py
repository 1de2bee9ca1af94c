"""Which levels of the lattice the uniform proposal visits."""

import numpy as np

from detector.arrays import Doubles, Mask, kernel
from detector.seam import Profile
from detector.search.lattice import COLUMNS, ROWS, Lattice

# Whole levels are evenly spaced in size to this power, which puts them closer together as they get cheaper.
_POWER = 1.75
# In units of the min size to that power. Wider gaps would miss more than thinning the levels does.
_WIDEST_SPACING = 4.0


def visited_levels(lattice: Lattice, profile: Profile, count: float) -> Doubles:
    """Rows of `lattice.levels`, for a first stage of `count` windows.

    Where features cost far more than windows, thinning a level saves nothing. Such a profile has no `level_step`,
    and gets as many whole levels as `count` affords: from `first_level`, or from lower if `count` is ample.
    """
    levels = lattice.levels
    first = min(profile.first_level, len(levels) - 1)
    if profile.level_step is not None or not len(levels):
        return levels[first :: profile.level_step].copy()
    return levels.compress(_affordable(levels[:, COLUMNS] * levels[:, ROWS], lattice.log_step, first, count), axis=0)


@kernel
def _affordable(costs: Doubles, log_step: float, first: int, count: float) -> Mask:
    """The most closely spaced levels whose `costs` add up to at most `count`, or else the most widely spaced."""
    chosen, growth = np.ones(len(costs), np.bool_), np.exp(_POWER * log_step)
    spacing, total = (growth - 1) / 2, costs.sum()
    while total > count and spacing < _WIDEST_SPACING:
        spacing *= 1.03
        # A level is chosen if it is the nearest to one of the evenly spaced marks.
        mark, edge, total = min(1 + spacing / 2, growth**first), np.sqrt(growth), 0.0
        for k in range(len(costs)):
            chosen[k] = mark <= edge
            total += costs[k] * chosen[k]
            mark += spacing * np.floor((edge - mark) / spacing + 1)
            edge *= growth
    return chosen
