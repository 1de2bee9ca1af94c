"""A mixture of star models: each component is a root filter, and parts on cells of half the size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from detector.arrays import Doubles, Floats, Ints
from detector.classifiers.dpm.features import FEATURES

MAX_COMPONENTS, MAX_PARTS, MAX_SIDE = 32, 16, 32

_MAX_VALUE = 1e4


class Part(NamedTuple):
    weights: Doubles  # (rows, columns, FEATURES)
    anchor: tuple[int, int]  # its row and column from the root's corner, in its own cells
    deformation: tuple[float, float, float, float]  # the cost of dy², dy, dx² and dx: its moves down and right


class Component(NamedTuple):
    root: Doubles  # (rows, columns, FEATURES)
    parts: Sequence[Part]
    biases: tuple[float, float]  # for small objects and for the rest: see `Stars.small_px`
    regression: Doubles | None = None  # see `Stars.regression`


@dataclass(frozen=True, eq=False)
class Stars:
    """C components of F filters each, the root first. Raises ValueError unless kernels can safely run on them."""

    weights: Floats  # (C, F, rows, columns, FEATURES), with zeros past each filter's own size
    places: Ints  # (C, F, 4): the row and column of the anchor, then rows and columns
    deformations: Floats  # (C, F, 4)
    biases: Floats  # (C, 2)
    small_px: Floats  # (): a root whose cells are smaller than this has the first bias
    # (C, 4, 2F + 1): how far x1, y1, x2 and y2 move, given x and y of each filter's centre from the box's, and 1.
    # All are fractions of the box's width or height.
    regression: Floats

    def __post_init__(self) -> None:
        if self.weights.ndim != 5:
            raise ValueError(f"its weights have {self.weights.ndim} dimensions, not 5")
        count, filters, rows, columns = self.weights.shape[:4]
        _check_limits(count, filters - 1, max(rows, columns))
        shapes = {
            "weights": (count, filters, rows, columns, FEATURES),
            "places": (count, filters, 4),
            "deformations": (count, filters, 4),
            "biases": (count, 2),
            "small_px": (),
            "regression": (count, 4, 2 * filters + 1),
        }
        for name, array in self.arrays().items():
            check_array(name, array, shapes[name])
        anchors, sizes = self.places[..., :2], self.places[..., 2:]
        if (sizes < 1).any() or (sizes > (rows, columns)).any():
            raise ValueError("the size of a filter does not match its weights")
        if anchors[:, 0].any() or (anchors < 0).any() or (anchors + sizes > 2 * sizes[:, :1]).any():
            raise ValueError("a part is anchored outside its root")

    @classmethod
    def of(cls, components: Sequence[Component], small_px: float = 0) -> Self:
        """The parts are put in the order of the cascade: the strongest first."""
        counts = {len(component.parts) for component in components}
        if len(counts) > 1:
            raise ValueError("its components differ in their number of parts")
        stars = [[Part(each.root, (0, 0), (0, 0, 0, 0)), *each.parts] for each in components]
        rows, columns = np.max([(1, 1), *(part.weights.shape[:2] for star in stars for part in star)], axis=0)
        _check_limits(len(stars), max(counts, default=0), max(rows, columns))
        weights = np.zeros((len(stars), len(stars[0]), rows, columns, FEATURES), np.float32)
        regression = np.zeros((len(stars), 4, 2 * len(stars[0]) + 1), np.float32)
        for c, star in enumerate(stars):
            for part in star:
                check_array("weights", part.weights, (*part.weights.shape[:2], FEATURES))
            order = [0, *sorted(range(1, len(star)), key=lambda f: -np.square(star[f].weights).sum())]
            stars[c] = [star[f] for f in order]
            for f, part in enumerate(stars[c]):
                weights[c, f, : part.weights.shape[0], : part.weights.shape[1]] = part.weights
            if (given := components[c].regression) is not None:
                check_array("regression", given, regression.shape[1:])
                regression[c] = given[:, [*(2 * f + axis for f in order for axis in range(2)), -1]]
        return cls.from_arrays(
            {
                "weights": weights,
                "places": np.array([[(*part.anchor, *part.weights.shape[:2]) for part in star] for star in stars]),
                "deformations": np.array([[part.deformation for part in star] for star in stars]),
                "biases": np.array([component.biases for component in components]),
                "small_px": np.array(small_px),
                "regression": regression,
            }
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        typed: dict[str, Any] = {}
        for field in fields(cls):
            check_array(field.name, arrays[field.name], arrays[field.name].shape)
            typed[field.name] = np.array(
                arrays[field.name], np.int64 if field.name == "places" else np.float32, order="C"
            )
        return cls(**typed)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def layers(self) -> int:
        """Of the cascade: every filter once projected, and once whole."""
        return 2 * int(self.weights.shape[1])


class Published(NamedTuple):
    """What a published file holds."""

    label: str
    stars: Stars
    threshold: float  # the score that keeps nearly all of its training objects


def check_array(name: str, array: NDArray[Any], shape: tuple[int, ...]) -> None:
    if array.shape != shape:
        raise ValueError(f"its {name} have the shape {array.shape}, not {shape}")
    if array.dtype.kind not in "fiu" or not ((array >= -_MAX_VALUE) & (array <= _MAX_VALUE)).all():
        raise ValueError(f"its {name} are not all numbers within ±{_MAX_VALUE:,.0f}")


def _check_limits(components: int, parts: int, side: int) -> None:
    for name, count, limit in (
        ("components", components, MAX_COMPONENTS),
        ("parts in a component", parts, MAX_PARTS),
        ("cells on a filter's side", side, MAX_SIDE),
    ):
        if not 1 <= count <= limit:
            raise ValueError(f"it has {count} {name}, and there may be from 1 to {limit}")
