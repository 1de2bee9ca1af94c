"""The picture that is kept with an event."""

from collections.abc import Sequence

import cv2
import numpy as np

from app.domain.events import EventDetails, EventType
from app.domain.results import DEFAULT_MIN_SCORE, PERSON, Detection
from app.domain.shapes import Line, Zone
from app.domain.streams import StreamSpec
from app.media.drawing import draw_detections, encode_jpeg
from app.media.picture import shrunk
from app.rules.engine import Verdict
from app.rules.objects import Moment
from detector.arrays import Bytes, Doubles
from detector.detections import Detections
from detector.frame import Frame

WIDTH = 800
_ALERT = (255, 70, 60)
_BLOCKS = 3  # across a head
# A doubtful person's head is blurred too, unless the box is so large that a real person would not be in doubt.
_BLUR_SCORE = 0.1
_LARGEST_DOUBTFUL = 0.1  # of the picture


def evidence(frame: Frame, spec: StreamSpec, verdict: Verdict, heads: Detections | None) -> bytes:
    """A JPEG with the shapes and the subjects of the verdict's events drawn on it.

    `heads` holds all that the models found, however doubtful, if heads are to be blurred.
    """
    canvas = np.array(shrunk(frame, WIDTH).rgb)
    zoom = canvas.shape[1] / frame.width
    if heads is not None:
        for box in _boxes_to_blur(heads, verdict.moment, frame) * zoom:
            _blur_head(canvas, box)
    zones = [zone for zone in spec.zones if any(zone.name == event.zone for event in verdict.events)]
    shapes: list[Zone | Line] = [*zones, *crossed_lines(spec, verdict.events)]
    for shape in shapes:
        _draw_shape(canvas, shape)
    return encode_jpeg(draw_detections(canvas, _subjects(verdict, zones), zoom))


def crossed_lines(spec: StreamSpec, events: Sequence[EventDetails]) -> list[Line]:
    return [line for line in spec.lines if any(line.name == event.line for event in events)]


def _subjects(verdict: Verdict, zones: Sequence[Zone]) -> list[Detection]:
    """Only those concerned are boxed, so that nobody else seems accused."""
    concerned = {event.track_id for event in verdict.events}
    crowded = {event.zone for event in verdict.events if event.type is EventType.CROWDING}
    labels = {label for zone in zones if zone.name in crowded for label in zone.labels}
    return [each for each in verdict.detections if each.track_id in concerned or each.label in labels]


def _boxes_to_blur(found: Detections, moment: Moment, frame: Frame) -> Doubles:
    """Masked and doubtful people too, and the place where anyone has just been lost."""
    found = found.above(_BLUR_SCORE)
    sides = (found.boxes_xyxy[:, 2:] - found.boxes_xyxy[:, :2]) / (frame.width, frame.height)
    is_credible = (found.scores >= DEFAULT_MIN_SCORE) | (sides.prod(axis=1) <= _LARGEST_DOUBTFUL)
    lost = [each.detection.box for each in moment.gone if each.label == PERSON]
    return np.concatenate([found.boxes_xyxy[is_credible & (found.labels != "vehicle")], np.reshape(lost, (-1, 4))])


def _blur_head(canvas: Bytes, box: Doubles) -> None:
    """A squat box holds someone bent, lying or cut off by the picture's edge, whose head may be anywhere in it."""
    x1, y1, x2, y2 = box
    width, height = x2 - x1, y2 - y1
    depth = height if width > 0.75 * height else max(0.25 * height, 0.7 * width)
    left, top, right, bottom = np.maximum(
        [x1 - 0.1 * width, y1 - 0.06 * height, x2 + 0.1 * width + 1, y1 + depth + 1], 0
    )
    head = canvas[int(top) : int(bottom), int(left) : int(right)]
    if head.size:
        blocks = cv2.resize(head, (_BLOCKS, _BLOCKS), interpolation=cv2.INTER_AREA)
        head[:] = cv2.resize(blocks, head.shape[1::-1], interpolation=cv2.INTER_LINEAR)


def _draw_shape(canvas: Bytes, shape: Zone | Line) -> None:
    corners = shape.polygon if isinstance(shape, Zone) else shape.points
    points = (np.array(corners) * canvas.shape[1::-1]).round().astype(np.int32)
    cv2.polylines(canvas, [points], isinstance(shape, Zone), _ALERT, 2, cv2.LINE_AA)
