"""When frames are due."""

import math
from collections.abc import Callable
from typing import NamedTuple

LONGEST_GAP_S = 2.0  # or two of the recording's usual steps, if that is longer
LONGEST_STEP_S = 60.0
LONGEST_HOLD_S = 3.0
CATCH_UP = 0.8  # of its own length, in which a burst is played
MOST_DRIFT_S = 5.0
DISTRUST_S = 30.0


class Timing(NamedTuple):
    """A frame is ready at `at_s` on the machine's steady clock. Rates and rules go by its `media_s`."""

    at_s: float
    media_s: float


class Throttle:
    """Admits `fps()` frames a second. It saves up one admission, so that a camera's jitter costs no frame."""

    def __init__(self, fps: Callable[[], float]) -> None:
        self._fps = fps
        self._due_s = -math.inf

    def admits(self, now_s: float) -> bool:
        period_s = 1 / self._fps()
        self._due_s = min(self._due_s, now_s + period_s)  # the rate may have been raised
        if now_s < self._due_s:
            return False
        # The first frame has nothing saved up but the allowance for jitter.
        self._due_s = max(self._due_s + period_s, now_s) if self._due_s > -math.inf else now_s + period_s / 2
        return True


class Playhead:
    """A recording's timestamps as a clock that only runs forward. A jump or a missing one counts as one step."""

    def __init__(self, start_s: float, step_s: float) -> None:
        self._step_s = min(step_s, LONGEST_STEP_S)
        self._longest_gap_s = max(LONGEST_GAP_S, 2 * self._step_s)
        self._now_s = start_s - self._step_s
        self._previous: float | None = None

    def advance(self, timestamp_s: float | None) -> float:
        gap_s = 0.0 if timestamp_s is None or self._previous is None else timestamp_s - self._previous
        self._now_s += gap_s if 0 < gap_s <= self._longest_gap_s else self._step_s
        self._previous = timestamp_s
        return self._now_s


class Playout:
    """Spreads the bursts of a camera's link out again, by its timestamps. A steady link's frames are not held.

    A timestamp that jumps is passed over, and so are all of them for a while if they drift from the arrivals.
    """

    def __init__(self) -> None:
        self._last: Timing | None = None
        self._timestamp_s: float | None = None
        self._arrived_s = self._drift_s = 0.0
        self._distrust_until_s = -math.inf

    def place(self, timestamp_s: float | None, arrived_s: float) -> Timing:
        last, waited_s = self._last, arrived_s - self._arrived_s
        step_s = 0.0 if timestamp_s is None or self._timestamp_s is None else timestamp_s - self._timestamp_s
        self._timestamp_s, self._arrived_s = timestamp_s, arrived_s
        if last is None:
            self._last = Timing(arrived_s, arrived_s)
        elif 0 < step_s <= waited_s + LONGEST_GAP_S and self._keeps_time(step_s - waited_s):
            at_s = min(max(last.at_s + CATCH_UP * step_s, arrived_s), arrived_s + LONGEST_HOLD_S)
            self._last = Timing(at_s, last.media_s + step_s)
        else:
            self._last = Timing(max(last.at_s, arrived_s), last.media_s + waited_s)
        return self._last

    def _keeps_time(self, gain_s: float) -> bool:
        self._drift_s += gain_s
        if abs(self._drift_s) > MOST_DRIFT_S:
            self._drift_s, self._distrust_until_s = 0.0, self._arrived_s + DISTRUST_S
        return self._arrived_s >= self._distrust_until_s
