"""Runs a fully convolutional detector over planned crops, side by side in strips."""

import math
from collections import defaultdict

import numpy as np
import onnxruntime

from detector.arrays import Doubles, Floats, kernel
from detector.classifiers.crops import render
from detector.frame import Frame

_CELL = 8  # input pixels to an output cell
_ALIGN = 16  # a strip's sides are multiples of this
_MAX_STRIP_PIXELS = 400_000  # bounds the network's memory
_LEAST_LOGIT = -2.9
_SEAM = 2.0  # a box this near a crop's edge, in its pixels, was cut there
_SIZES = (22.0, 190.0)  # the network was never taught objects outside these, in its pixels


class Network:
    """Maps `pixels` (1, H, W, 3), RGB bytes, to `cells` (1, H/8, W/8, 5).

    A cell holds a logit, then the distances from its centre to a box's left, top, right and bottom.
    """

    def __init__(self, onnx: bytes, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        options.enable_mem_pattern = False  # it would keep a plan for every shape of strip ever seen
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])
            cells = self._session.run(["cells"], {"pixels": np.zeros((1, 32, 32, 3), np.uint8)})[0]
        except Exception as error:  # onnxruntime's errors have no narrower base
            raise ValueError(f"its network does not run: {str(error).splitlines()[0]}") from error
        if cells.shape != (1, 4, 4, 5) or cells.dtype != np.float32:
            raise ValueError(f"its network gives {cells.dtype} {cells.shape}, not float32 (1, 4, 4, 5)")

    def look(self, frame: Frame, crops: Doubles) -> Doubles:
        """Rows (x1, y1, x2, y2, logit), in the frame, for every cell that sees a whole object in one of `crops`."""
        by_height: dict[int, list[list[list[float]]]] = defaultdict(lambda: [[]])
        for left, top, right, bottom, zoom in crops.tolist():
            width, height = _round_up((right - left) * zoom, _CELL), _round_up((bottom - top) * zoom, _ALIGN)
            strips = by_height[height]
            start = strips[-1][-1][1] if strips[-1] else 0
            if start and (start + width) * height > _MAX_STRIP_PIXELS:
                strips.append([])
                start = 0
            corner = (left + right - width / zoom) / 2, (top + bottom - height / zoom) / 2
            strips[-1].append([start, start + width, *corner, zoom])
        found = [self._run(frame, height, strip) for height, strips in by_height.items() for strip in strips]
        return np.concatenate(found) if found else np.empty((0, 5))

    def _run(self, frame: Frame, height: int, strip: list[list[float]]) -> Doubles:
        """`strip` has a row for each crop: its first and last column, its corner in the frame, and its zoom."""
        pixels = np.full((1, height, _round_up(strip[-1][1], _ALIGN), 3), 114, np.uint8)
        for start, stop, left, top, zoom in strip:
            render(frame, left, top, zoom, pixels[0, :, int(start) : int(stop)])
        cells = self._session.run(None, {"pixels": pixels})[0]
        return _decode(cells[0], np.array(strip), frame.width, frame.height)


def _round_up(length: float, multiple: int) -> int:
    """A pixel's slack keeps a rounding error from costing a whole multiple."""
    return max(math.ceil((length - 1) / multiple), 1) * multiple


@kernel
def _decode(cells: Floats, strip: Doubles, width: int, height: int) -> Doubles:
    found, count = np.empty((cells.shape[0] * cells.shape[1], 5)), 0
    for start, stop, left, top, zoom in strip:
        right, bottom, seam = left + (stop - start) / zoom, top + len(cells) * _CELL / zoom, _SEAM / zoom
        for row in range(len(cells)):
            for column in range(int(start) // _CELL, int(stop) // _CELL):
                if not cells[row, column, 0] > _LEAST_LOGIT:
                    continue
                logit, to_left, to_top, to_right, to_bottom = cells[row, column]
                x, y = left + ((column + 0.5) * _CELL - start) / zoom, top + (row + 0.5) * _CELL / zoom
                x1, y1 = max(x - to_left / zoom, 0.0), max(y - to_top / zoom, 0.0)
                x2, y2 = min(x + to_right / zoom, width), min(y + to_bottom / zoom, height)
                cut_x = (left > seam and x1 < left + seam) or (right < width - seam and x2 > right - seam)
                cut_y = (top > seam and y1 < top + seam) or (bottom < height - seam and y2 > bottom - seam)
                sides = (x2 - x1) * zoom, (y2 - y1) * zoom
                if not cut_x and not cut_y and min(sides) > 2 and _SIZES[0] < max(sides) < _SIZES[1]:
                    found[count] = x1, y1, x2, y2, float(logit)
                    count += 1
    return found[:count]
