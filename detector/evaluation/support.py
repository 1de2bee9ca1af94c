"""A classifier's region of support and basin of attraction (Gualdi et al., section 4.1), and the Σ that they give."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from detector.arrays import Doubles, Floats, Ints, Mask
from detector.boxes import to_windows
from detector.frame import Frame
from detector.measure import Detector
from detector.options import SearchOptions
from detector.seam import Classifier, Scan, Spread
from detector.search.lattice import Lattice

# How far a window moves from an object: x and y in the object's size, then log size.
OFFSETS = (np.linspace(-0.5, 0.5, 41), np.linspace(-0.5, 0.5, 41), np.linspace(-0.6, 0.6, 25))
_GRID = np.stack(np.meshgrid(*OFFSETS, indexing="ij"), axis=-1)

# The paper leaves this ratio open. It is about what tuning the searches of `face`, `fpdw` and `hog` for AP gave.
SPREAD_PER_RADIUS = 0.6
_LEAST_REACHED = 0.25  # a mean over a smaller share of the objects is left out: it would be mostly noise


class SupportError(ValueError):
    """The set shows no region of support."""


class Support(NamedTuple):
    """Means over `objects`, on the grid of `OFFSETS` (x, y, log size). NaN where too few windows fit the picture."""

    response: Doubles  # R: the basin of attraction
    accepted: Doubles  # the share of windows accepted: the region of support
    objects: int

    @property
    def peak(self) -> tuple[int, ...]:
        """The cell in the middle of the region's top. It is off centre if the set draws its boxes otherwise."""
        top = np.argwhere(self.accepted >= 0.9 * np.nanmax(self.accepted))
        return tuple(top[np.square(top - top.mean(axis=0)).sum(axis=1).argmin()].tolist())

    @property
    def offset(self) -> tuple[float, ...]:
        return tuple(float(offsets[index]) for offsets, index in zip(OFFSETS, self.peak, strict=True))

    @property
    def spread(self) -> Spread:
        """Σ, in proportion to the region's radius at half its height, along each axis through the peak.

        A second moment would mostly measure the neighbours, since people stand in groups.
        """
        radii = (_radius(self.line(self.accepted, axis), self.peak[axis], OFFSETS[axis]) for axis in range(3))
        x, y, log_size = (SPREAD_PER_RADIUS * radius for radius in radii)
        size = math.exp(self.offset[2])  # a spread is in the window's size, not the object's
        return x / size, y / size, log_size

    def line(self, means: Doubles, axis: int) -> Doubles:
        """`response` or `accepted` along one axis, through the peak."""
        return means[tuple(slice(None) if each == axis else index for each, index in enumerate(self.peak))]


def measure_support(classifier: Classifier, examples: Iterable[tuple[Frame, Doubles]]) -> Support:
    """Move a window round each of the boxes (n, 4) in each frame. As a particle does, it lands on the lattice."""
    detector, threshold = Detector(classifier, SearchOptions(), is_video=True), classifier.profile.threshold
    response, accepted, reached = np.zeros((3, *_GRID.shape[:3]))
    objects = 0
    for frame, boxes in examples:
        lattice = detector.lattice(frame)
        windows = _searched(boxes, lattice)
        if not len(windows):
            continue
        scan = classifier.prepare(frame, lattice.min_size)
        for window in windows:
            fits, responses, scores = _around(window, scan, lattice, classifier.profile.stride)
            response += fits * responses
            accepted += fits & (scores > threshold)
            reached += fits
        objects += len(windows)
    if not objects:
        raise SupportError("no labelled object is large enough for the model")
    reached[reached < _LEAST_REACHED * objects] = np.nan
    if not np.any(accepted / reached > 0):
        raise SupportError(f"the model accepts no window near the {objects} labelled objects")
    return Support(response / reached, accepted / reached, objects)


def _searched(boxes: Doubles, lattice: Lattice) -> Doubles:
    """The windows of those `boxes` that the search is meant to find."""
    windows = to_windows(boxes[(boxes[:, 2:] > boxes[:, :2]).all(axis=1)])[0]
    return windows[(np.exp(windows[:, 2]) >= lattice.min_size - 0.5) & (lattice.count > 0)]


def _around(window: Doubles, scan: Scan, lattice: Lattice, stride: float) -> tuple[Mask, Floats, Floats]:
    """For each cell of the grid: whether the lattice reaches it, and the nearest window's response and raw score."""
    size = math.exp(window[2])
    points = (window + _GRID * (size, size, 1)).astype(np.float32)
    windows, nearest = _nearest_windows(points.reshape(-1, 3), lattice)
    nearest = nearest.reshape(_GRID.shape[:3])
    response, scores = scan.respond(windows)
    # A point beyond the lattice lands on its edge, further away than rounding would take it.
    error = np.abs(windows[nearest] - points)
    in_frame = np.maximum(error[..., 0], error[..., 1]) <= 0.51 * stride * np.exp(windows[:, 2])[nearest]
    return in_frame & (error[..., 2] <= 0.51 * lattice.log_step), response[nearest], scores[nearest]


def _nearest_windows(points: Floats, lattice: Lattice) -> tuple[Floats, Ints]:
    """The distinct windows that `points` land on, and which of them each does."""
    _, first, nearest = np.unique(lattice.numbers(points), return_index=True, return_inverse=True)
    return lattice.claim(points[first], lattice.unvisited()), nearest


def _radius(line: Doubles, peak: int, offsets: Doubles) -> float:
    """Half the width of the hill at `line[peak]`, at half its height."""
    sides = [_cells_to_half(side[~np.isnan(side)]) for side in (line[peak:], line[peak::-1])]
    return max(sum(sides), 1) / 2 * float(offsets[1] - offsets[0])


def _cells_to_half(slope: Doubles) -> float:
    """Where `slope` first falls under half of its first value, or else its end."""
    half = slope[0] / 2
    if not (slope < half).any():
        return len(slope) - 1
    under = int((slope < half).argmax())
    return float(under - (half - slope[under]) / (slope[under - 1] - slope[under]))
