"""When frames are due."""

import math

LONGEST_GAP_S = 2.0


class Throttle:
    """Admits `fps` frames a second. It saves up one admission, so that a camera's jitter costs no frame."""

    def __init__(self, fps: float) -> None:
        self._period_s = 1 / fps
        self._due_s = -math.inf

    def admits(self, now_s: float) -> bool:
        if now_s < self._due_s:
            return False
        # The first frame has nothing saved up but the allowance for jitter.
        self._due_s = (
            max(self._due_s + self._period_s, now_s) if self._due_s > -math.inf else now_s + self._period_s / 2
        )
        return True


class Playhead:
    """A recording's timestamps as a clock that only runs forward. A jump or a missing one counts as one step."""

    def __init__(self, start_s: float, step_s: float) -> None:
        self._step_s = min(step_s, LONGEST_GAP_S)
        self._now_s = start_s - self._step_s
        self._previous: float | None = None

    def advance(self, timestamp_s: float | None) -> float:
        gap_s = 0.0 if timestamp_s is None or self._previous is None else timestamp_s - self._previous
        self._now_s += gap_s if 0 < gap_s <= LONGEST_GAP_S else self._step_s
        self._previous = timestamp_s
        return self._now_s
