"""When frames are due."""

import math
from collections.abc import Callable

LONGEST_GAP_S = 2.0  # or two of the recording's usual steps, if that is longer
LONGEST_STEP_S = 60.0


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
