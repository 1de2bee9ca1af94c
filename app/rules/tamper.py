"""Notices a camera that is covered or knocked, by comparing fine detail with a memory of it. Light does not matter."""

import base64
import math
from collections.abc import Sequence
from typing import TypeVar, cast

import cv2
import numpy as np
from pydantic import BaseModel

from app.domain.checkpoint import Saved
from app.domain.events import EventDetails, EventType
from app.domain.results import Detection, Impairment
from detector.arrays import Bytes, Floats, Mask
from detector.frame import Frame

CHECK_S = 0.5
STEADY_S = 1.5  # a view must first hold still, so that a moving camera raises nothing
HOLD_S = 3.0
ACCEPT_S = 60.0  # then a new view that has held still is the view, unless shapes were drawn on the old one
_MEMORY_S = 4.0
_MOST_LEARNT = 0.5  # from one check

_WIDTH, _HEIGHT, _CELLS = 64, 48, 4
_LEAST_DETAIL = 2.5  # root mean square, in grey levels
_LEAST_CELLS = 6
_LEAST_CORRELATION = 0.35
_CHANGED_SHARE = 0.7
_COVERED_DETAIL = 0.3  # of what is remembered
_DARK = 28
_CAPTIONS = 0.15  # of the height, at the top and at the bottom, where cameras write their name and clock
_ALIGNED = 0.7  # correlation
_LEAST_SHIFT = 0.75  # pixels of the thumbnail
_SURE_SHIFT = 0.2  # the peak of the phase correlation
_WINDOW = cv2.createHanningWindow((_WIDTH, _HEIGHT), cv2.CV_32F)

_Image = TypeVar("_Image", Bytes, Floats)


class _State(BaseModel):
    """Each span runs from the first check that found it so, to the latest."""

    impairment: Impairment | None = None
    change: Impairment | None = None  # at the latest check
    checked_s: float | None = None
    steady_s: float = 0.0
    changed_s: float = 0.0
    restored_s: float = 0.0
    memory: str | None = None  # only as it is saved: 16-bit floats in base64


class TamperCheck:
    """Set `has_shapes` while zones or lines are drawn on the view. Only `accept_view` then takes a moved camera's."""

    def __init__(self, saved: Saved | None = None) -> None:
        self.has_shapes = False
        self._state = _State.model_validate(saved or {})
        self._memory = _unpacked(self._state.memory) if self._state.memory else None
        self._new_view: Floats | None = None

    @property
    def impairment(self) -> Impairment | None:
        return self._state.impairment

    @property
    def knows_view(self) -> bool:
        return self._state.steady_s >= STEADY_S

    @property
    def suspicion(self) -> Impairment | None:
        """The impairment, or the one that is about to be raised unless the view returns."""
        return self.impairment or (self._state.change if self.knows_view else None)

    def save(self) -> Saved:
        return self._state.model_dump(mode="json") | {"memory": None if self._memory is None else _packed(self._memory)}

    def is_displaced(self, frame: Frame, detections: Sequence[Detection]) -> bool:
        """Whether this very frame shows another view than the one remembered, or that one shifted."""
        if self._memory is None:
            return False
        clear = _clear_of(detections, frame)
        detail, memory = _detail(thumbnail(frame)) * clear, self._memory * clear
        if _compare(detail, memory, _ALIGNED) != "moved":
            return False
        return (_shift(detail, memory) or 0) >= _LEAST_SHIFT or _compare(detail, memory) == "moved"

    def accept_view(self) -> list[EventDetails]:
        """Someone has said that the shapes fit what a moved camera sees now."""
        return self.forget_view() if self.impairment == "moved" else []

    def forget_view(self) -> list[EventDetails]:
        """Learn the view afresh. Returns the event that ends its impairment, if one was raised."""
        was_raised = self.impairment in ("covered", "moved")
        self._memory, self._state = None, _State()
        return [EventDetails(type=EventType.CAMERA_RESTORED)] * was_raised

    def update(self, frame: Frame, detections: Sequence[Detection], time_s: float) -> list[EventDetails]:
        state = self._state
        if state.checked_s is not None and time_s - state.checked_s < CHECK_S:
            return []
        grey, clear = thumbnail(frame), _clear_of(detections, frame)
        detail = _detail(grey) * clear
        if self._memory is None:
            self._memory = detail.copy()
        change = _compare(detail, self._memory * clear)
        # Nobody knows when a change came between two checks, so only the time between like checks counts.
        step_s = time_s - state.checked_s if state.checked_s is not None and bool(change) == bool(state.change) else 0
        state.checked_s, state.change = time_s, change
        if state.impairment in ("covered", "moved"):
            return self._await_return(detail, step_s)
        is_dark = grey.mean() < _DARK and _strength(inside_captions(detail)).max() < _LEAST_DETAIL and not detections
        state.impairment = "dark" if is_dark else None
        if change and self.knows_view:
            return self._suspect(step_s)
        state.steady_s, state.changed_s = 0 if change else state.steady_s + step_s, 0
        # A view with too little detail to judge has not been shown to hold still.
        if _detailed(self._memory).sum() < _LEAST_CELLS:
            state.steady_s = 0
        self._memory += (1 if change else min(step_s / _MEMORY_S, _MOST_LEARNT)) * (detail - self._memory) * clear
        return []

    def _suspect(self, step_s: float) -> list[EventDetails]:
        state = self._state
        state.changed_s += step_s
        if state.changed_s < HOLD_S:
            return []
        state.impairment, state.changed_s, state.restored_s = state.change, 0, 0
        return [EventDetails(type=EventType.CAMERA_TAMPERED, reason=state.change)]

    def _await_return(self, detail: Floats, step_s: float) -> list[EventDetails]:
        state = self._state
        state.impairment = state.change or state.impairment
        state.restored_s = 0 if state.change else state.restored_s + step_s
        if self._new_view is None or _compare(detail, self._new_view):  # a camera on a tour has no one new view
            self._new_view, state.changed_s = detail, 0
        state.changed_s = state.changed_s + step_s if state.change == "moved" else 0
        if state.changed_s >= ACCEPT_S and (not self.has_shapes or self._is_in_place(detail)):
            self._memory, self._state = detail, _State(checked_s=state.checked_s)
        elif state.restored_s >= STEADY_S:
            state.impairment = None
        else:
            return []
        return [EventDetails(type=EventType.CAMERA_RESTORED)]

    def _is_in_place(self, detail: Floats) -> bool:
        """Whether what is left of the old view lies where it did, as after snow, or behind a parked lorry."""
        assert self._memory is not None
        scene = np.zeros_like(detail)
        inside_captions(scene)[:] = inside_captions(detail)  # captions stay in place however the camera turns
        shift = _shift(scene, self._memory)
        return shift is not None and shift < _LEAST_SHIFT


def _shift(detail: Floats, memory: Floats) -> float | None:
    """In pixels of the thumbnail. None if the two have too little in common to tell."""
    shift, peak = cv2.phaseCorrelate(detail * _WINDOW, memory * _WINDOW)
    return math.hypot(*shift) if peak >= _SURE_SHIFT else None


def _packed(detail: Floats) -> str:
    return base64.b64encode(detail.astype("<f2").tobytes()).decode()


def _unpacked(text: str) -> Floats:
    return np.frombuffer(base64.b64decode(text), "<f2").reshape(_HEIGHT, _WIDTH).astype(np.float32)


def inside_captions(image: _Image) -> _Image:
    margin = int(_CAPTIONS * len(image))
    return image[margin : len(image) - margin]


def _detail(grey: Floats) -> Floats:
    return cast(Floats, grey - cv2.blur(grey, (5, 5)))


def thumbnail(frame: Frame) -> Floats:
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


def _compare(detail: Floats, memory: Floats, least_correlation: float = _LEAST_CORRELATION) -> Impairment | None:
    judged = _detailed(memory)
    if judged.sum() < _LEAST_CELLS:
        return None
    now, then = _strength(detail)[judged], _strength(memory)[judged]
    # Either sign will do, since infrared swaps light and dark.
    correlation = np.abs(_cell_means(detail * memory)[judged]) / (now * then + 1e-3)
    if (correlation < least_correlation).mean() < _CHANGED_SHARE:
        return None
    least = max(_COVERED_DETAIL * float(np.median(then)), 0.8 * _LEAST_DETAIL)
    return "covered" if np.median(now) < least else "moved"


def _detailed(detail: Floats) -> Mask:
    return _strength(detail) >= _LEAST_DETAIL


def _strength(detail: Floats) -> Floats:
    return np.sqrt(_cell_means(detail * detail))


def _cell_means(values: Floats) -> Floats:
    return cast(Floats, cv2.resize(values, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA))
