"""Tells the user how the first start's compilation is going."""

import logging
import math
import time

logger = logging.getLogger(__name__)

_EVERY_S = 4.0


class CompileProgress:
    """Several processes may report to one of these. It tells of whichever is furthest on."""

    def __init__(self) -> None:
        self._said_s = -math.inf
        self._done = 0

    def note(self, done: int) -> None:
        self._done = max(self._done, done)
        if time.monotonic() - self._said_s < _EVERY_S:
            return
        if self._said_s == -math.inf:
            logger.info("compiling kernels for this machine, which takes about a minute and is done once")
        else:
            logger.info("compiling kernels: %d functions done", self._done)
        self._said_s = time.monotonic()


compile_progress = CompileProgress()
