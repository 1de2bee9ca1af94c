"""The decorator that every compiled kernel uses.

numba takes half a second and 100 MB to import, so it waits for the first call: the API's process never makes one.
"""

import functools
import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")

_wrapping = threading.RLock()


class Compiling:
    """What the compiler is doing in this process. It can take long enough to be mistaken for a hang."""

    def __init__(self) -> None:
        self.depth = 0
        self.done = 0  # functions, numba's own among them
        self.listeners: list[Callable[[int], None]] = []  # they hear `done` whenever a compilation starts


compiling = Compiling()


class Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.function = function

    @functools.cached_property
    def dispatcher(self) -> Any:
        with _wrapping:
            from detector.compiler import dispatcher_for

            return dispatcher_for(self.function)

    @property
    def _numba_type_(self) -> Any:
        """How numba sees this when another kernel calls it."""
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.dispatcher(*arguments, **named)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on first use, cache it on disk, and run it without the GIL."""
    return cast(Callable[P, R], Kernel(function))
