"""The steering network's input: a frame's YUV planes, regrouped into blocks of 4x4 pixels with no arithmetic."""

import numpy as np

from detector.arrays import Bytes, kernel
from detector.classifiers.network.render import GREY
from detector.frame import Frame

BLOCK = 4
CHANNELS = 24
"""A block's 16 luma samples in reading order, then its 4 of U and its 4 of V."""
_NO_COLOUR = 128


def fill_blocks(frame: Frame, octave: int, left: int, top: int, blocks: Bytes, start: int, stop: int) -> None:
    """Fill columns `start` to `stop` of `blocks` (rows, columns, 24), from an even corner in the pixels of `octave`.

    What lies outside the frame is grey.
    """
    planes = frame.plane(0, octave), frame.plane(1, octave + 1), frame.plane(2, octave + 1)
    _regroup(*planes, left, top, blocks, start, stop)


@kernel
def _regroup(y: Bytes, u: Bytes, v: Bytes, left: int, top: int, blocks: Bytes, start: int, stop: int) -> None:
    """It moves a block's four lumas of a row as one number, and its two chromas of a row as another."""
    luma, chroma = np.full(4 * (stop - start), GREY, np.uint8), np.full(2 * (stop - start), _NO_COLOUR, np.uint8)
    quads, pairs, flat = luma.view(np.uint32), chroma.view(np.uint16), blocks.reshape(-1)
    out_quads, out_pairs = flat.view(np.uint32), flat.view(np.uint16)
    for row in range(len(blocks)):
        first = row * blocks.shape[1] + start
        for down in range(4):
            _copy_row(y, top + 4 * row + down, left, GREY, luma)
            for column in range(len(quads)):
                out_quads[np.uint64(6 * (first + column) + down)] = quads[column]
        for down in range(2):
            _copy_row(u, top // 2 + 2 * row + down, left // 2, _NO_COLOUR, chroma)
            for column in range(len(pairs)):
                out_pairs[np.uint64(12 * (first + column) + 8 + down)] = pairs[column]
            _copy_row(v, top // 2 + 2 * row + down, left // 2, _NO_COLOUR, chroma)
            for column in range(len(pairs)):
                out_pairs[np.uint64(12 * (first + column) + 10 + down)] = pairs[column]


@kernel
def _copy_row(plane: Bytes, row: int, left: int, outside: int, out: Bytes) -> None:
    """The parts of `out` that lie beyond the plane's sides are left as they are."""
    first, end = max(-left, 0), min(len(out), plane.shape[1] - left)
    if 0 <= row < len(plane):
        for i in range(first, end):
            out[np.uint64(i)] = plane[np.uint64(row), np.uint64(left + i)]
    else:
        for i in range(first, end):
            out[np.uint64(i)] = outside
