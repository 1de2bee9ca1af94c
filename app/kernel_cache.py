"""numba's cache of compiled kernels, made safe for a box that loses power and fills its disk."""

import functools
import pickle
from contextlib import suppress
from typing import Any

from numba.core import event
from numba.core.caching import FunctionCache


@functools.cache
def tolerate_cache_faults() -> None:
    """numba does not sync its files, and would fail at every later start on one that a power cut left short."""
    load, save = FunctionCache.load_overload, FunctionCache.save_overload

    def load_unless_damaged(cache: Any, *arguments: Any) -> Any:
        try:
            return load(cache, *arguments)
        except (EOFError, pickle.UnpicklingError):
            with suppress(OSError):
                cache.flush()
            return None

    def save_if_possible(cache: Any, *arguments: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            save(cache, *arguments)

    FunctionCache.load_overload, FunctionCache.save_overload = load_unless_damaged, save_if_possible


class CompileWatch(event.Listener):  # type: ignore[misc]
    """Knows whether numba is compiling, which can take long enough to be mistaken for a hang."""

    def __init__(self) -> None:
        self.depth = 0
        event.register("numba:compile", self)

    def on_start(self, _: object) -> None:
        self.depth += 1

    def on_end(self, _: object) -> None:
        self.depth -= 1
