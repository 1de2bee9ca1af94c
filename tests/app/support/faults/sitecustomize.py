"""On a server's PYTHONPATH, this makes streams and uploads misbehave in the worker processes, by their names."""

import os
import signal
import sys
import time

SLOW_FRAME_S = 0.06


def _misbehave(search):
    def search_badly(self, picture):
        started = time.monotonic()
        if self.source.startswith("crash"):
            os.kill(os.getpid(), signal.SIGKILL)
        if self.source.startswith("hang"):
            time.sleep(3600)
        if self.source.startswith("raise"):
            raise ZeroDivisionError
        result = search(self, picture)
        while self.source.startswith("slow") and time.monotonic() - started < SLOW_FRAME_S:
            pass
        return result

    return search_badly


if "app.streams.host" in sys.orig_argv:
    from app.results import Searcher

    Searcher.search_in_full = _misbehave(Searcher.search_in_full)
