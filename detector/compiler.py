"""numba, with a cache that loads quickly and survives a box that loses power or fills its disk."""

import functools
import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from detector.kernels import Kernel, compiling

# Every fast-math licence but the two that would let the compiler assume away infinities and NaNs.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def dispatcher_for(function: Callable[..., Any]) -> Any:
    dispatcher = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder can be written, so it is compiled at each start
        dispatcher._cache = _Cache(function)
    return dispatcher


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba does not sync its files, and would fail at every later start on one that a power cut left short."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _stamp(function)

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


@functools.cache
def _stamp(function: Any) -> bytes:
    """A digest of all that is compiled into `function`.

    numba goes by the function's own file, and would keep stale code when an upgrade changes what it uses from another.
    """
    digest = hashlib.sha256(_source_digest(function.__module__))
    for value in map(function.__globals__.get, _names_in(function.__code__)):
        if isinstance(value, Kernel):
            digest.update(_stamp(value.function))
        elif isinstance(value, int | float | tuple | np.ndarray | np.generic):
            digest.update(value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode())
        elif callable(value):
            digest.update(_source_digest(getattr(value, "__module__", "")))
    return digest.digest()


def _names_in(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]


@functools.cache
def _source_digest(module: str) -> bytes:
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return hashlib.sha256(Path(file).read_bytes()).digest() if file.endswith(".py") else b""


class _Watch(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        compiling.depth += 1
        for listener in compiling.listeners:
            listener(compiling.done)

    def on_end(self, _: object) -> None:
        compiling.depth -= 1
        compiling.done += 1


event.register("numba:compile", _Watch())
