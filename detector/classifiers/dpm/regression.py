"""An object's box from where its parts lie (Felzenszwalb et al., 2010, section 7.1)."""

import numpy as np

from detector.arrays import Doubles, Floats, kernel

_LEAST_SIDE = 0.25  # of the root's: no regression may turn a box inside out


@kernel
def regress(box: Doubles, centres: Doubles, coefficients: Floats, width: int, height: int) -> None:
    """Move the root's `box` (4,), given the `centres` (F, 2) of all filters; see `Stars.regression`.

    The published coefficients were fitted to boxes cut to the picture, so the box is cut before and after.
    """
    _cut(box, width, height)
    sides = box[2] - box[0], box[3] - box[1]
    middle = box[0] + sides[0] / 2, box[1] + sides[1] / 2
    for edge in range(4):
        move = np.float64(coefficients[edge, -1])
        for f in range(len(centres)):
            for axis in range(2):
                move += coefficients[edge, 2 * f + axis] * (centres[f, axis] - middle[axis]) / sides[axis]
        box[edge] += move * sides[edge % 2]
    for axis in range(2):
        box[axis + 2] = max(box[axis + 2], box[axis] + _LEAST_SIDE * sides[axis])
    _cut(box, width, height)


@kernel
def _cut(box: Doubles, width: int, height: int) -> None:
    """At least a pixel remains."""
    for axis, length in enumerate((width, height)):
        box[axis] = min(max(box[axis], 0.0), length - 1.0)
        box[axis + 2] = min(max(box[axis + 2], box[axis] + 1), length)
