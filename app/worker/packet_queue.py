"""Packets that have arrived and are not decoded yet.

Reading packets is cheap and keeps up under any load, so lag can only gather here, where it is seen and cut.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from app import limits
from app.media.decoding import Packet
from app.worker.pacing import Timing

LATE_S = 0.5
SILENCE_S = 6.0
MAX_PACKETS = 1000
MAX_BYTES = 32 * limits.MIB


class Arrival(NamedTuple):
    """`skipped` packets were thrown away just before this one."""

    packet: Packet
    timing: Timing
    skipped: int


class PacketQueue:
    """Filled by a stream's reader and emptied by its worker. What it holds can always be decoded.

    A packet that is put in before its time stays out of sight until then.
    """

    def __init__(self, *, intra_only: bool) -> None:
        self._intra_only = intra_only
        self._changed = threading.Condition()
        self._packets: deque[tuple[Packet, Timing]] = deque()
        self._early: deque[tuple[Packet, Timing, bool]] = deque()
        self._bytes = self._skipped = self._due = 0
        self._heard_s = time.monotonic()
        self._needs_keyframe = True
        self._eager = self._closed = False

    @property
    def is_empty(self) -> bool:
        return not self._packets

    @property
    def needs_keyframe(self) -> bool:
        return self._needs_keyframe

    def put(self, packet: Packet, timing: Timing, *, due: bool) -> None:
        with self._changed:
            self._early.append((packet, timing, due))
            self._heard_s = time.monotonic()
            self._release()
            if self._has_work() or len(self._early) == 1:
                self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def wait(self, on_silence: Callable[[], None]) -> bool:
        """Block until a frame is due. False once there will be no more.

        A local camera's driver can block its reader past any timeout, so silence is noticed here too.
        """
        with self._changed:
            self._release()
            while not self._has_work() and (self._early or not self._closed):
                self._changed.wait(self._early[0][1].at_s - time.monotonic() if self._early else SILENCE_S / 4)
                self._release()
                if time.monotonic() - self._heard_s > SILENCE_S and not (self._closed or self._has_work()):
                    on_silence()
            return self._has_work()

    def claim_due(self) -> int:
        """How many frames have fallen due, by the stream's `fps`, since this was last asked."""
        with self._changed:
            self._release()
            due, self._due, self._eager = self._due, 0, False
            return due

    def pop(self) -> Arrival | None:
        with self._changed:
            if not self._packets:
                return None
            packet, timing = self._packets.popleft()
            skipped, self._skipped = self._skipped, 0
            self._bytes -= packet.size
            return Arrival(packet, timing, skipped)

    def want_next(self) -> None:
        """Wake for any packet, due or not."""
        with self._changed:
            self._eager = True

    def _release(self) -> None:
        while self._early and (self._early[0][1].at_s <= time.monotonic() or len(self._early) > MAX_PACKETS):
            self._admit(*self._early.popleft())

    def _admit(self, packet: Packet, timing: Timing, due: bool) -> None:
        can_start = bool(packet.size) and (packet.is_keyframe or self._intra_only)
        is_late = bool(self._packets) and timing.at_s - self._packets[0][1].at_s > LATE_S
        is_full = len(self._packets) >= MAX_PACKETS or self._bytes > MAX_BYTES
        if is_full or (can_start and (is_late or self._intra_only)):
            self._discard()
        self._needs_keyframe &= not can_start
        if self._needs_keyframe:
            self._skipped += 1
        else:
            self._packets.append((packet, timing))
            self._bytes += packet.size
        self._due += due

    def _has_work(self) -> bool:
        return self._due > 0 or (self._eager and bool(self._packets))

    def _discard(self) -> None:
        self._skipped += len(self._packets)
        self._packets.clear()
        self._bytes = 0
        self._needs_keyframe = True
