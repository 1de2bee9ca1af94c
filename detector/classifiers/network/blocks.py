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
    luma, chroma = np.empty(4 * (stop - start), np.uint8), np.empty(2 * (stop - start), np.uint8)
    quads, pairs = luma.view(np.uint32), chroma.view(np.uint16)
    for row in range(len(blocks)):
        line = blocks[row].reshape(-1)[CHANNELS * start : CHANNELS * stop]
        out_quads, out_pairs = line.view(np.uint32), line.view(np.uint16)
        for down in range(4):
            _copy_row(y, top + 4 * row + down, left, GREY, luma)
            for column in range(len(quads)):
                out_quads[np.uint64(6 * column + down)] = quads[column]
        for part in range(4):
            _copy_row(u if part < 2 else v, top // 2 + 2 * row + part % 2, left // 2, _NO_COLOUR, chroma)
            for column in range(len(pairs)):
                out_pairs[np.uint64(12 * column + 8 + part)] = pairs[column]


@kernel
def _copy_row(plane: Bytes, row: int, left: int, outside: int, out: Bytes) -> None:
    out[:] = outside
    if 0 <= row < len(plane):
        source, target = plane[row, max(left, 0) : max(left + len(out), 0)], out[max(-left, 0) :]
        for i in range(len(source)):
            target[i] = source[i]
