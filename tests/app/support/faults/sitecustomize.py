"""On a server's PYTHONPATH, this makes streams and uploads misbehave in the worker processes, by their names.

It also makes the lookup of `hang.invalid` hang, before it reaches any resolver.
"""

import os
import signal
import socket
import sys
import threading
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


def _decode_slowly(decode):
    def decode_slowly(self, packet):
        if threading.current_thread().name.startswith("stream heavy"):
            time.sleep(SLOW_FRAME_S)
        return decode(self, packet)

    return decode_slowly


def _look_up_slowly(host, *rest, look_up=socket.getaddrinfo, **named):
    if host in ("hang.invalid", b"hang.invalid"):
        print("a lookup hangs", file=sys.stderr, flush=True)
        time.sleep(3600)
    return look_up(host, *rest, **named)


socket.getaddrinfo = _look_up_slowly

if "app.worker.main" in sys.orig_argv:
    from app.media.decoding import Decoder
    from app.media.searching import Searcher

    Searcher.find = _misbehave(Searcher.find)
    Decoder.decode = _decode_slowly(Decoder.decode)
