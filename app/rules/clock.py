"""A stream's own clock, which goes by the times of its frames and only runs forward."""

from collections import deque

_STEPS_KEPT = 3
_LEAST_LIMIT_S = 0.125


class FrameClock:
    """`step_s` is the watched time that the last frame stands for.

    It is the time since the frame before, unless that is longer than the recent steps: a gap is not watching.
    """

    def __init__(self, now_s: float) -> None:
        self.now_s = now_s
        self.step_s = 0.0
        self._last_s: float | None = None
        self._recent_s: deque[float] = deque(maxlen=_STEPS_KEPT)

    def tick(self, time_s: float, fps: float) -> None:
        """`time_s` is the frame's own time, which may jump. `fps` is the most that the stream searches."""
        limit_s = max(_LEAST_LIMIT_S, 1 / fps, *self._recent_s)
        if self._last_s is None:
            self.step_s = 1 / fps
        else:
            elapsed_s = time_s - self._last_s if time_s > self._last_s else 0.0
            self.now_s, self.step_s = self.now_s + elapsed_s, min(elapsed_s, limit_s)
            self._recent_s.append(elapsed_s)
        self._last_s = time_s
