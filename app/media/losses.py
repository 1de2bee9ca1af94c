"""Notices lost RTP packets. FFmpeg tells of them only in its log, and H.265 decodes what is left without complaint."""

import logging
import threading
from functools import cache

import av.logging


class _ThisThread(threading.local):
    losses = 0


_this_thread = _ThisThread()


class _LossCounter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _this_thread.losses += str(record.msg).startswith("RTP: missed")


@cache
def _listen() -> None:
    """Nothing of that log is shown, since it holds addresses with their passwords."""
    log = logging.getLogger("libav")
    log.propagate = False
    log.addHandler(_LossCounter())
    log.setLevel(logging.WARNING)
    av.logging.set_skip_repeated(False)
    av.logging.set_level(av.logging.WARNING)


def losses_in_this_thread() -> int:
    """How often packets went missing while this thread was reading."""
    _listen()
    return _this_thread.losses
