"""A soft cascade of boosted trees on channel features."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from detector.arrays import Bytes, Floats, Ints, Mask, kernel
from detector.classifiers.channels import (
    BAND,
    CELL_PX,
    CHANNELS,
    COLUMNS,
    FIRST_ROW,
    LOWEST_OCTAVE,
    MIN_CELLS,
    PAD,
    ROWS,
    Channels,
)
from detector.frame import Frame
from detector.seam import Responses
from detector.search.lattice import TooManyWindowsError

REJECTED = -1000.0  # the raw score of a window that did not pass every tree
ZOOMS_PER_OCTAVE = 20  # look-up tables; a size is at most 1.7% from its nearest
DEPTH = 4
_NODES = 2**DEPTH

Words = NDArray[np.uint32]


class Template(NamedTuple):
    """The grid of look-ups around a window. A feature's number is (row * columns + column) * CHANNELS + channel."""

    rows: int
    columns: int
    object_cells: int  # the object's size, in rows
    per_octave: int  # real channel levels

    @property
    def feature_count(self) -> int:
        return self.rows * self.columns * CHANNELS

    def level(self, log_size: float) -> int:
        return math.floor(_zoom_steps(log_size, self.object_cells) * self.per_octave / ZOOMS_PER_OCTAVE)

    def offsets(self, stride: int) -> Ints:
        """(zooms, features): where each feature lies from a window's first cell, at each size between two levels."""
        zooms = 2 ** (np.arange(ZOOMS_PER_OCTAVE // self.per_octave)[:, None] / ZOOMS_PER_OCTAVE)
        row, column, channel = np.indices((self.rows, self.columns, CHANNELS)).reshape(3, -1)
        down, across = (row * zooms + 0.5).astype(int), (column * zooms + 0.5).astype(int)
        offsets: Ints = (down * CHANNELS + channel) * stride + across
        return offsets


@dataclass(frozen=True, eq=False)
class Trees:
    """Complete binary trees of one depth, in heap order from index 1. A window goes right when feature > threshold."""

    template: Template
    features: NDArray[np.uint16]  # (trees, 2**depth)
    thresholds: Bytes  # (trees, 2**depth)
    leaves: Floats  # (trees, 2**depth)
    floors: Floats  # (trees,): a window whose running sum falls below is rejected

    def __post_init__(self) -> None:
        rows, columns, object_cells, per_octave = self.template
        sane = per_octave in (1, 2) and min(rows, columns) >= 1 and 4 <= object_cells <= max(rows, columns)
        if not sane or (max(rows, columns) - 1) * 2 ** (1 / per_octave) > MIN_CELLS + 2 * PAD:
            raise ValueError(f"the cascade's template {tuple(self.template)} is out of range")
        if not self.features.shape == self.thresholds.shape == self.leaves.shape == (len(self.floors), _NODES):
            raise ValueError(f"expected the cascade's arrays to have {_NODES} entries for each tree")
        if len(self.floors) == 0 or self.features.max() >= self.template.feature_count:
            raise ValueError("the cascade is empty or uses a feature outside its template")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(
            Template(*map(int, arrays["template"])),
            np.ascontiguousarray(arrays["features"], np.uint16),
            np.ascontiguousarray(arrays["thresholds"], np.uint8),
            np.ascontiguousarray(arrays["leaves"], np.float32),
            np.ascontiguousarray(arrays["floors"], np.float32),
        )

    def first(self, count: int) -> Self:
        arrays = self.features, self.thresholds, self.leaves, self.floors
        return type(self)(self.template, *(array[:count] for array in arrays))  # type: ignore[arg-type]

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {**vars(self), "template": np.array(self.template)}


@functools.lru_cache(maxsize=32)
def _node_tables(trees: Trees, stride: int) -> Words:
    """(zooms, trees * nodes): each node's offset and threshold in one word, so that a step is two loads."""
    offsets = trees.template.offsets(stride)
    if offsets.max() >= 1 << 24:
        raise TooManyWindowsError("the picture is too wide to search for objects this small: raise the min height")
    return (offsets.astype(np.uint32) << np.uint32(8)).take(trees.features.ravel(), axis=1) | trees.thresholds.ravel()


class CascadeScan:
    """Look-ups into one frame's channels. Training gathers its samples through the same ones."""

    def __init__(self, frame: Frame, template: Template, min_size: float) -> None:
        lowest = max(template.level(math.log(min_size)), LOWEST_OCTAVE * template.per_octave)
        self._frame, self._template = frame, template
        self._channels = frame.shared(
            ("channels", template.per_octave, lowest), lambda: Channels(frame, template.per_octave, lowest)
        )

    def respond(self, windows: Floats, trees: Trees) -> Responses:
        """R is the share of trees passed (equation 2); the raw score is their sum."""
        starts, zooms = self._locate(windows)
        tables = _node_tables(trees, self._channels.layout.stride)
        return Responses(*_run(self._channels.cells.ravel(), starts, zooms, tables, trees.leaves.ravel(), trees.floors))

    def gather(self, windows: Floats) -> Bytes:
        """Every feature of every window: (n, features)."""
        starts, zooms = self._locate(windows)
        offsets = _offsets(self._template, self._channels.layout.stride)
        return _gather(self._channels.cells.ravel(), starts, zooms, offsets)

    def _locate(self, windows: Floats) -> tuple[Words, Bytes]:
        layout = self._channels.layout
        starts, zooms, wanted = _place(windows, *self._template, *layout)
        self._channels.require(self._frame, wanted)
        return starts, zooms


_offsets = functools.lru_cache(maxsize=8)(Template.offsets)


@kernel
def _zoom_steps(log_size: float, object_cells: int) -> int:
    """How many look-up zooms a size lies above that of level 0."""
    return math.floor((log_size - math.log(2 * object_cells)) * (ZOOMS_PER_OCTAVE / math.log(2)) + 0.5)


@kernel
def _place(
    windows: Floats,
    rows: int,
    columns: int,
    object_cells: int,
    per_octave: int,
    levels: Floats,
    lowest: int,
    total_rows: int,
    stride: int,
) -> tuple[Words, Bytes, Mask]:
    """Each window's first cell and zoom, and the bands that they touch. A window is kept inside its padded level."""
    starts, zooms = np.empty(len(windows), np.uint32), np.empty(len(windows), np.uint8)
    edges = np.zeros(total_rows // BAND + 1, np.int32)
    per_level = ZOOMS_PER_OCTAVE // per_octave
    # What a size decides is worked out once: lattices have few sizes.
    known = np.full((64, 6), np.nan, np.float32)
    for i in range(len(windows)):
        slot = int(windows[i, 2] * np.float32(24)) & 63
        if known[slot, 0] != windows[i, 2]:
            steps = _zoom_steps(float(windows[i, 2]), object_cells) - lowest * per_level
            level, zoom = divmod(min(max(steps, 0), len(levels) * per_level - 1), per_level)
            spacing = 2 ** (zoom / ZOOMS_PER_OCTAVE)
            across, down = int((columns - 1) * spacing + 0.5), int((rows - 1) * spacing + 0.5)
            known[slot] = np.array([windows[i, 2], 1 / levels[level, CELL_PX], across, down, level, zoom])
        per_px, across_, down_, level = known[slot, 1], known[slot, 2], known[slot, 3], int(known[slot, 4])
        left = min(windows[i, 0] * per_px - across_ / 2 + PAD, levels[level, COLUMNS] + 2 * PAD - 1 - across_)
        top = min(windows[i, 1] * per_px - down_ / 2 + PAD, levels[level, ROWS] + 2 * PAD - 1 - down_)
        row = int(levels[level, FIRST_ROW]) + max(int(top), 0)
        starts[i], zooms[i] = row * CHANNELS * stride + max(int(left), 0), int(known[slot, 5])
        edges[row // BAND] += 1
        edges[(row + int(down_)) // BAND + 1] -= 1
    return starts, zooms, np.cumsum(edges[:-1]) > 0


@kernel
def _run(
    cells: Bytes, starts: Words, zooms: Bytes, tables: Words, leaves: Floats, floors: Floats
) -> tuple[Floats, Floats]:
    """Indices are unsigned, which spares a test for negative ones at every node."""
    response, scores = np.empty(len(starts), np.float32), np.empty(len(starts), np.float32)
    one, eight, low_byte, nodes = np.uint64(1), np.uint64(8), np.uint64(255), np.uint64(_NODES)
    for i in range(len(starts)):
        start, zoom = np.uint64(starts[i]), np.uint64(zooms[i])
        total, passed = np.float32(0), 0
        for tree in range(len(floors)):
            root, node = np.uint64(tree) * nodes, one
            for _ in range(DEPTH):
                word = np.uint64(tables[zoom, root + node])
                node = node + node + np.uint64(np.uint64(cells[start + (word >> eight)]) > (word & low_byte))
            total += leaves[root + node - nodes]
            if total < floors[tree]:
                total = np.float32(REJECTED)
                break
            passed += 1
        response[i], scores[i] = passed / len(floors), total
    return response, scores


@kernel
def _gather(cells: Bytes, starts: Words, zooms: Bytes, offsets: Ints) -> Bytes:
    samples = np.empty((len(starts), offsets.shape[1]), np.uint8)
    for i in range(len(starts)):
        for feature in range(offsets.shape[1]):
            samples[i, feature] = cells[starts[i] + offsets[zooms[i], feature]]
    return samples
