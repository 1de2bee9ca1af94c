"""Training windows for `covariance`, kept as the pixels under them and described by the detector's own kernels."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from detector.arrays import Bytes, Doubles, Floats, Ints, kernel
from detector.classifiers.covariance.integrals import (
    CELL,
    COLUMNS,
    GAINS,
    LEAST_CELLS,
    REACH,
    ROWS,
    WINDOW_ROWS,
    Integrals,
    bordered,
    cells_across,
    describe,
    integrate,
    line_length,
    new_integrals,
    normalise,
)
from detector.classifiers.covariance.manifold import ENTRY_COUNT, pack, resolvent, tangent_map
from detector.classifiers.covariance.pyramid import LEAST_PX, luma_at, octave_of
from detector.classifiers.covariance.rows import aligned
from detector.classifiers.lanes import LANES, address
from detector.frame import Frame

_MOST_COLUMNS, _MOST_ROWS = (math.ceil(2 * reach * 2 * LEAST_PX / CELL) + 2 for reach in REACH)
_WIDTH = _MOST_COLUMNS * CELL + 2


class Samples(NamedTuple):
    """Bordered patches, one below another. `integrate` reads on past a row's end, so each has a spare row."""

    pixels: Bytes  # (rows, _WIDTH)
    tops: Ints  # (n,) each patch's first row
    placed: Floats  # (n, GAINS): each window in its patch

    @classmethod
    def cut(cls, frame: Frame, windows: Floats) -> list[Self]:
        """One for each of `windows`."""
        return [cls._cut_one(frame, *window) for window in windows.tolist()]

    @classmethod
    def _cut_one(cls, frame: Frame, x: float, y: float, log_size: float) -> Self:
        octave = octave_of(log_size)
        luma, per_px = luma_at(frame, octave), 0.5**octave / CELL
        x, y, size = x * per_px, y * per_px, math.exp(log_size) * per_px
        left, columns = _cells(x, REACH[0] * size, cells_across(luma.shape[1]))
        top, rows = _cells(y, REACH[1] * size, cells_across(luma.shape[0]))
        source = frame.shared(("bordered", octave), lambda: bordered(luma))[top * CELL :, left * CELL :]
        height, width = rows * CELL + 2, columns * CELL + 2
        pixels = np.zeros((height + 1, _WIDTH), np.uint8)
        pixels[:height, :width] = source[:height, :width]
        return cls(pixels, np.zeros(1, np.int64), np.array([[x - left, y - top, size, columns, rows, 0]], np.float32))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        parts = [cls(np.empty((0, _WIDTH), np.uint8), np.empty(0, np.int64), np.empty((0, GAINS), np.float32)), *parts]
        starts = np.cumsum([0, *(len(part.pixels) for part in parts[:-1])])
        return cls(
            np.concatenate([part.pixels for part in parts]),
            np.concatenate([part.tops + start for part, start in zip(parts, starts, strict=True)]),
            np.concatenate([part.placed for part in parts]),
        )

    def take(self, indices: Ints) -> Self:
        return self._replace(tops=self.tops[indices], placed=self.placed[indices])

    def descriptors(self, regions: Floats) -> Floats:
        """(regions, 36, n): the covariance of each of `regions` (regions, 4) in each sample."""
        out = np.empty((len(regions), ENTRY_COUNT, len(self.tops)), np.float32)
        blocks = np.resize(regions, (math.ceil(len(regions) / LANES), LANES, 4)).transpose(0, 2, 1).copy()
        integrals = new_integrals((_MOST_ROWS + 1) * line_length(_MOST_COLUMNS))
        _describe_all(*self, blocks, integrals, out)
        return out


def tangents(descriptors: Floats, mean: Doubles) -> Floats:
    """(36, n): the tangent vectors of `descriptors` (36, n) at `mean` (8, 8)."""
    matrices, offset = tangent_map(mean[None])
    resolvents = _resolvents(descriptors, np.repeat(pack(mean).astype(np.float32)[:, None], LANES, axis=1))
    vectors: Floats = matrices[0].astype(np.float32) @ resolvents
    vectors += offset.astype(np.float32)[:, None]
    return vectors


def _cells(centre: float, reach: float, available: int) -> tuple[int, int]:
    """The first cell and the number of cells that any region within `reach` of `centre` may round to."""
    first = min(max(math.floor(centre - reach), 0), available - LEAST_CELLS)
    return first, min(max(math.ceil(centre + reach), first + LEAST_CELLS), available) - first


@kernel
def _describe_all(pixels: Bytes, tops: Ints, placed: Floats, blocks: Floats, integrals: Integrals, out: Floats) -> None:
    """Samples go 16 at a time, so that `out` is written in whole cache lines."""
    window, found = aligned(1, WINDOW_ROWS)[0], aligned(LANES * len(blocks), ENTRY_COUNT)
    sums = address(integrals, 0)
    for start in range(0, len(tops), LANES):
        count = min(LANES, len(tops) - start)
        for i in range(count):
            sample = placed[start + i]
            integrate(pixels[tops[start + i] :], int(sample[COLUMNS]), int(sample[ROWS]), integrals)
            for row in range(GAINS):
                window[row].fill(sample[row])
            normalise(sums, address(window, 0))
            for block in range(len(blocks)):
                describe(sums, address(window, 0), address(blocks[block], 0), address(found[block * LANES + i], 0))
        for region in range(len(out)):
            block, lane = divmod(region, LANES)
            for entry in range(ENTRY_COUNT):
                source, target = found[block * LANES :, entry, lane], out[region, entry, start:]
                for i in range(count):
                    target[i] = source[i]


@kernel
def _resolvents(descriptors: Floats, means: Floats) -> Floats:
    out, scratch = np.empty(descriptors.shape, np.float32), aligned(2, ENTRY_COUNT)
    scratch[0] = means
    for start in range(0, descriptors.shape[1], LANES):
        count = min(LANES, descriptors.shape[1] - start)
        for entry in range(ENTRY_COUNT):
            source = descriptors[entry, start:]
            for lane in range(count):
                scratch[0, entry, lane] = source[lane]
        resolvent(address(scratch[0], 0), address(means, 0), address(scratch[1], 0))
        for entry in range(ENTRY_COUNT):
            target = out[entry, start:]
            for lane in range(count):
                target[lane] = scratch[1, entry, lane]
    return out
