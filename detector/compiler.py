"""numba, with a cache that loads quickly and survives a box that loses power or fills its disk."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from detector.kernels import compiling

# Every fast-math licence but the two that would let the compiler assume away infinities and NaNs.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def dispatcher_for(function: Callable[..., Any]) -> Any:
    dispatcher = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder can be written, so it is compiled at each start
        dispatcher._cache = _Cache(function)
    return dispatcher


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba does not sync its files, and would fail at every later start on one that a power cut left short."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that it can compile, for half a second. Loading needs only its runtime.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # unpickling fails in many ways, also on a type that an upgrade has removed
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


class _Watch(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        compiling.depth += 1
        for listener in compiling.listeners:
            listener(compiling.done)

    def on_end(self, _: object) -> None:
        compiling.depth -= 1
        compiling.done += not compiling.depth


event.register("numba:compile", _Watch())
