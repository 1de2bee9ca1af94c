"""A fully convolutional detector in an ONNX file."""

import numpy as np

from detector.arrays import Bytes, Floats
from detector.inference import open_session

CELL = 8  # pixels of the picture to an output cell


class CellNetwork:
    """Maps a picture's bytes to cells (height / 8, width / 8, 5).

    A cell holds a logit, then the distances from its centre to a box's left, top, right and bottom.
    """

    def __init__(self, onnx: bytes, threads: int, shape_of_32_px: tuple[int, int, int]) -> None:
        """`shape_of_32_px` is that of its input for a picture of 32x32 pixels, on which it is tried."""
        try:
            self._session = open_session(onnx, threads)
            cells = self._session.run(["cells"], {"pixels": np.zeros((1, *shape_of_32_px), np.uint8)})[0]
        except Exception as error:  # onnxruntime's errors have no narrower base
            raise ValueError(f"its network does not run: {str(error).splitlines()[0]}") from error
        if cells.shape != (1, 4, 4, 5) or cells.dtype != np.float32:
            raise ValueError(f"its network gives {cells.dtype} {cells.shape}, not float32 (1, 4, 4, 5)")
        if not np.isfinite(cells).all():
            raise ValueError("its network gives values that are not numbers")

    def cells(self, pixels: Bytes) -> Floats:
        cells: Floats = self._session.run(["cells"], {"pixels": pixels[None]})[0][0]
        return cells
