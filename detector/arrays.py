"""Array types, and the decorator that every compiled kernel uses."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

P = ParamSpec("P")
R = TypeVar("R")

# Every fast-math licence but the two that would let the compiler assume away infinities and NaNs.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on first use, cache it on disk, and run it without the GIL."""
    return cast(Callable[P, R], numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function))
