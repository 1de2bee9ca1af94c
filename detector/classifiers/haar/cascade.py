"""A boosted cascade on Haar-like features (Viola and Jones; Lienhart and Maydt for the tilted ones), as flat arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from detector.arrays import Floats, Ints, Mask

RECTS = 3  # the most that a feature has
# At the most, a window's sum of squared pixels still fits an int32.
MIN_SIDE, MAX_SIDE, MAX_AREA = 8, 256, 32_768

# Each array's type, and its shape after the first axis.
_NODE_ARRAYS: dict[str, tuple[type, tuple[int, ...]]] = {
    "rects": (np.int64, (RECTS, 4)),
    "weights": (np.float32, (RECTS,)),
    "tilted": (np.bool_, ()),
    "thresholds": (np.float32, ()),
    "places": (np.int64, ()),
    "children": (np.int64, (2,)),
    "leaves": (np.float32, (2,)),
}
_OTHER_ARRAYS: dict[str, type] = {"window": np.int64, "ends": np.int64, "floors": np.float32}


@dataclass(frozen=True, eq=False)
class Cascade:
    """The nodes of every tree of every stage, in order.

    A window goes left at a node if Σ weight * (sum of a rectangle's pixels) < threshold * its contrast. It passes a
    stage if the leaves that it reaches add up to the floor.
    """

    window: Ints  # width and height, in pixels
    rects: Ints  # (nodes, RECTS, 4): x, y, width, height. A tilted one hangs from (x, y), turned by 45°
    weights: Floats  # (nodes, RECTS)
    tilted: Mask  # (nodes,)
    thresholds: Floats  # (nodes,)
    places: Ints  # (nodes,): in its own tree, whose root is 0
    children: Ints  # (nodes, 2): the places to the left and right, or 0 for a leaf
    leaves: Floats  # (nodes, 2): 0 where the child is a node
    ends: Ints  # (stages,): how many nodes there are up to the end of each
    floors: Floats  # (stages,)

    def __post_init__(self) -> None:
        self._check_shapes()
        if self.window.min() < MIN_SIDE or self.window.max() > MAX_SIDE or self.window.prod() > MAX_AREA:
            raise ValueError(
                f"its window is {self.window[0]}x{self.window[1]}, and must have sides "
                f"from {MIN_SIDE} to {MAX_SIDE} px and at most {MAX_AREA:,} pixels"
            )
        if not all(np.isfinite(each).all() for each in (self.weights, self.thresholds, self.leaves, self.floors)):
            raise ValueError("it holds a number that is not finite")
        corners = self.corners()
        if self.rects.min() < 0 or corners.min() < 0 or (corners > self.window).any():
            raise ValueError("a feature reaches outside the window")
        self._check_trees()

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        kinds = {name: kind for name, (kind, _) in _NODE_ARRAYS.items()} | _OTHER_ARRAYS
        with np.errstate(over="ignore", invalid="ignore"):  # the checks report what does not fit
            return cls(**{name: np.array(arrays[name], kind, order="C") for name, kind in kinds.items()})

    def arrays(self) -> dict[str, NDArray[Any]]:
        return dict(vars(self))

    def corners(self) -> Ints:
        """(nodes, RECTS, 4, 2): the points (x, y) of an integral image whose a - b - c + d is a rectangle's sum."""
        x, y, w, h = np.moveaxis(self.rects, -1, 0)
        upright = np.array([[x, y], [x + w, y], [x, y + h], [x + w, y + h]])
        turned = np.array([[x, y], [x - h, y + h], [x + w, y + w], [x + w - h, y + w + h]])
        return np.where(self.tilted[:, None], turned, upright).transpose(2, 3, 0, 1)

    def _check_shapes(self) -> None:
        nodes, stages = self.places.size, self.floors.size
        if not nodes or not stages:
            raise ValueError("it has no stages")
        shapes = {name: (nodes, *shape) for name, (_, shape) in _NODE_ARRAYS.items()}
        for name, shape in (shapes | {"window": (2,), "ends": (stages,), "floors": (stages,)}).items():
            if getattr(self, name).shape != shape:
                raise ValueError(f"expected its {name} to have the shape {shape}")
        if self.ends.min() < 1 or np.diff(self.ends, prepend=0).min() < 1 or self.ends[-1] != nodes:
            raise ValueError("a stage has no trees, or its stages do not cover the nodes")

    def _check_trees(self) -> None:
        """Each node but a root has one parent, which comes before it in the same tree and stage."""
        numbers, is_root = np.arange(len(self.places)), self.places == 0
        roots = np.maximum.accumulate(numbers * is_root)
        parents, sides = np.nonzero(self.children)
        children = roots[parents] + self.children[parents, sides]
        if not (
            np.array_equal(self.places, numbers - roots)
            and is_root[self.ends[:-1]].all()
            and np.array_equal(np.sort(children), numbers[~is_root])
            and ((children > parents) & (roots[children] == roots[parents])).all()
        ):
            raise ValueError("the nodes of a weak classifier do not form a tree")
