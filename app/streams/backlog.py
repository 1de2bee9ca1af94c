"""Packets that have arrived and are not decoded yet.

Reading packets is cheap and keeps up under any load, so lag can only gather here, where it is seen and cut.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from app import limits
from app.media.decoding import Packet

LATE_S = 0.5
SILENCE_S = 6.0
MAX_PACKETS = 1000
MAX_BYTES = 32 * limits.MIB
PACKETS_A_TURN = 30


@dataclass(frozen=True)
class Batch:
    """`skipped` packets were thrown away before these. `due` of both were to be searched, by the stream's `fps`."""

    packets: list[Packet]
    arrived_s: float
    skipped: int
    due: int
    is_newest: bool


class Backlog:
    """Filled by a stream's reader and emptied by its worker. What it holds can always be decoded."""

    def __init__(self, *, intra_only: bool) -> None:
        self._intra_only = intra_only
        self._changed = threading.Condition()
        self._packets: deque[tuple[Packet, float]] = deque()
        self._bytes = self._skipped = self._due = 0
        self._heard_s = time.monotonic()
        self._needs_keyframe = True
        self._eager = self._closed = False

    def put(self, packet: Packet, arrived_s: float, *, due: bool) -> None:
        with self._changed:
            can_start = bool(packet.size) and (packet.is_keyframe or self._intra_only)
            is_late = bool(self._packets) and arrived_s - self._packets[0][1] > LATE_S
            is_full = len(self._packets) >= MAX_PACKETS or self._bytes > MAX_BYTES
            if is_full or (can_start and (is_late or self._intra_only)):
                self._discard()
            self._needs_keyframe &= not can_start
            if self._needs_keyframe:
                self._skipped += 1
            else:
                self._packets.append((packet, arrived_s))
                self._bytes += packet.size
            self._due += due
            self._heard_s = arrived_s
            if self._has_work():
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
            while not self._changed.wait_for(lambda: self._has_work() or self._closed, SILENCE_S / 4):
                if time.monotonic() - self._heard_s > SILENCE_S:
                    on_silence()
            return self._has_work()

    def take(self) -> Batch:
        """The oldest packets: few enough that other streams do not wait long for their turn."""
        with self._changed:
            taken = [self._packets.popleft() for _ in range(min(len(self._packets), PACKETS_A_TURN))]
            packets, arrived_s = [packet for packet, _ in taken], taken[-1][1] if taken else 0.0
            batch = Batch(packets, arrived_s, self._skipped, self._due, is_newest=not self._packets)
            self._bytes -= sum(packet.size for packet in packets)
            self._skipped = self._due = 0
            self._eager = False
            return batch

    def want_next(self) -> None:
        """The last batch gave nothing to search, so wake for any packet, due or not."""
        with self._changed:
            self._eager = True

    def _has_work(self) -> bool:
        return self._due > 0 or (self._eager and bool(self._packets))

    def _discard(self) -> None:
        self._skipped += len(self._packets)
        self._packets.clear()
        self._bytes = 0
        self._needs_keyframe = True
