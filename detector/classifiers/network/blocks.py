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
    """A block is written as three numbers of eight bytes, which is several times as fast as 24 single ones."""
    count, out = stop - start, blocks.reshape(-1).view(np.uint64)
    luma, chroma = np.full((4, 4 * count), GREY, np.uint8), np.full((4, 2 * count), _NO_COLOUR, np.uint8)
    quads, pairs = luma.view(np.uint32), chroma.view(np.uint16)
    for row in range(len(blocks)):
        _copy_rows(y, top + 4 * row, left, GREY, luma, 0, 4)
        _copy_rows(u, top // 2 + 2 * row, left // 2, _NO_COLOUR, chroma, 0, 2)
        _copy_rows(v, top // 2 + 2 * row, left // 2, _NO_COLOUR, chroma, 2, 2)
        first = 3 * (row * blocks.shape[1] + start)
        for x in range(count):
            out[np.uint64(first + 3 * x)] = np.uint64(quads[0, x]) | np.uint64(quads[1, x]) << 32
            out[np.uint64(first + 3 * x + 1)] = np.uint64(quads[2, x]) | np.uint64(quads[3, x]) << 32
            blue = np.uint64(pairs[0, x]) | np.uint64(pairs[1, x]) << 16
            out[np.uint64(first + 3 * x + 2)] = blue | np.uint64(pairs[2, x]) << 32 | np.uint64(pairs[3, x]) << 48


@kernel
def _copy_rows(plane: Bytes, top: int, left: int, outside: int, out: Bytes, into: int, count: int) -> None:
    """Fill `count` rows of `out`, from row `into`. What lies beyond the plane's sides is left as it is."""
    first = max(-left, 0)
    length = min(out.shape[1], plane.shape[1] - left) - first
    for down in range(count):
        if 0 <= top + down < len(plane):
            for x in range(length):
                out[into + down, np.uint64(first + x)] = plane[top + down, np.uint64(left + first + x)]
        else:
            for x in range(length):
                out[into + down, np.uint64(first + x)] = outside
