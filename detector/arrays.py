"""Array types, and the decorator for the kernels that work on them."""

import numpy as np
from numpy.typing import NDArray

from detector.kernels import kernel

__all__ = ["Bytes", "Doubles", "Floats", "Ints", "Mask", "kernel"]

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
