"""Notices a camera that is covered or knocked, by comparing fine detail with a memory of it. Light does not matter."""

import math
from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from app.domain.events import EventDetails, EventType
from app.domain.results import Detection, Impairment
from detector.arrays import Floats, Mask
from detector.frame import Frame

CHECK_S = 0.5
STEADY_S = 1.5  # a view must first hold still, so that a moving camera raises nothing
HOLD_S = 3.0
ACCEPT_S = 60.0  # then a new view is the view
_MEMORY_S = 4.0

_WIDTH, _HEIGHT, _CELLS = 64, 48, 4
_LEAST_DETAIL = 2.5  # root mean square, in grey levels
_LEAST_CELLS = 6
_LEAST_CORRELATION = 0.35
_CHANGED_SHARE = 0.7
_COVERED_DETAIL = 0.3  # of what is remembered
_DARK = 28


class TamperCheck:
    def __init__(self) -> None:
        self.impairment: Impairment | None = None
        self._memory: Floats | None = None
        self._checked_s = -math.inf
        self._steady_s = 0.0
        self._changed_s = 0.0
        self._restored_s = 0.0

    def update(self, frame: Frame, detections: Sequence[Detection], time_s: float) -> list[EventDetails]:
        if time_s - self._checked_s < CHECK_S:
            return []
        self._checked_s = time_s
        grey, clear = _thumbnail(frame), _clear_of(detections, frame)
        detail = (grey - cv2.blur(grey, (5, 5))) * clear
        if self._memory is None:
            self._memory = detail.copy()
        change = _compare(detail, self._memory * clear)
        if self.impairment in ("covered", "moved"):
            return self._await_return(detail, change)
        is_dark = grey.mean() < _DARK and _strength(detail).max() < _LEAST_DETAIL and not detections
        self.impairment = "dark" if is_dark else None
        if change and self._steady_s >= STEADY_S:
            return self._suspect(change)
        self._steady_s, self._changed_s = 0 if change else self._steady_s + CHECK_S, 0
        # A view with too little detail to judge has not been shown to hold still.
        self._steady_s *= _detailed(self._memory).sum() >= _LEAST_CELLS
        self._memory += (1 if change else CHECK_S / _MEMORY_S) * (detail - self._memory) * clear
        return []

    def _suspect(self, change: Impairment) -> list[EventDetails]:
        self._changed_s += CHECK_S
        if self._changed_s < HOLD_S:
            return []
        self.impairment, self._changed_s, self._restored_s = change, 0, 0
        return [EventDetails(type=EventType.CAMERA_TAMPERED, reason=change)]

    def _await_return(self, detail: Floats, change: Impairment | None) -> list[EventDetails]:
        self.impairment = change or self.impairment
        self._restored_s = 0 if change else self._restored_s + CHECK_S
        self._changed_s = self._changed_s + CHECK_S if change == "moved" else 0
        if self._changed_s >= ACCEPT_S:
            self.impairment, self._memory, self._steady_s, self._changed_s = None, detail, 0, 0
        elif self._restored_s >= STEADY_S:
            self.impairment = None
            return [EventDetails(type=EventType.CAMERA_RESTORED)]
        return []


def _thumbnail(frame: Frame) -> Floats:
    """Sixteen samples a pixel, whatever the frame's size."""
    samples = cv2.resize(frame.planes.y, (4 * _WIDTH, 4 * _HEIGHT), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(samples, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA).astype(np.float32)


def _clear_of(detections: Sequence[Detection], frame: Frame) -> Floats:
    """0 on and around people, and 1 elsewhere."""
    clear = np.ones((_HEIGHT, _WIDTH), np.float32)
    across, down = _WIDTH / frame.width, _HEIGHT / frame.height
    for x1, y1, x2, y2 in (each.box for each in detections):
        clear[max(int(y1 * down) - 2, 0) : int(y2 * down) + 3, max(int(x1 * across) - 2, 0) : int(x2 * across) + 3] = 0
    return clear


def _compare(detail: Floats, memory: Floats) -> Impairment | None:
    judged = _detailed(memory)
    if judged.sum() < _LEAST_CELLS:
        return None
    now, then = _strength(detail)[judged], _strength(memory)[judged]
    # Either sign will do, since infrared swaps light and dark.
    correlation = np.abs(_cell_means(detail * memory)[judged]) / (now * then + 1e-3)
    if (correlation < _LEAST_CORRELATION).mean() < _CHANGED_SHARE:
        return None
    least = max(_COVERED_DETAIL * float(np.median(then)), 0.8 * _LEAST_DETAIL)
    return "covered" if np.median(now) < least else "moved"


def _detailed(detail: Floats) -> Mask:
    return _strength(detail) >= _LEAST_DETAIL


def _strength(detail: Floats) -> Floats:
    return np.sqrt(_cell_means(detail * detail))


def _cell_means(values: Floats) -> Floats:
    return cast(Floats, cv2.resize(values, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA))
