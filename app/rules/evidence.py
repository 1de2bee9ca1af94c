"""The picture that is kept with an event."""

from collections.abc import Sequence

import cv2
import numpy as np

from app.domain.events import EventDetails, EventType
from app.domain.results import Detection
from app.domain.shapes import Line, Zone
from app.domain.streams import StreamSpec
from app.media.drawing import draw_detections, encode_jpeg
from app.media.picture import shrunk
from app.rules.blurring import blur_heads
from app.rules.engine import Verdict
from detector.arrays import Bytes
from detector.detections import Detections
from detector.frame import Frame

WIDTH = 800
_ALERT = (255, 70, 60)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def evidence(frame: Frame, spec: StreamSpec, verdict: Verdict, heads: Detections | None) -> bytes:
    """A JPEG with the shapes and the subjects of the verdict's events drawn on it, stamped with the camera and time.

    `heads` holds all that the models found, however doubtful, if heads are to be blurred.
    """
    canvas = np.array(shrunk(frame, WIDTH).rgb)
    zoom = canvas.shape[1] / frame.width
    if heads is not None:
        blur_heads(canvas, heads, verdict.moment, frame)
    zones = [zone for zone in spec.zones if any(zone.name == event.zone for event in verdict.events)]
    shapes: list[Zone | Line] = [*zones, *crossed_lines(spec, verdict.events)]
    for shape in shapes:
        _draw_shape(canvas, shape)
    canvas = draw_detections(canvas, _subjects(verdict, zones), zoom)
    _stamp(canvas, f"{spec.name}  {verdict.local_time:%Y-%m-%d %H:%M:%S %Z}")
    return encode_jpeg(canvas)


def crossed_lines(spec: StreamSpec, events: Sequence[EventDetails]) -> list[Line]:
    return [line for line in spec.lines if any(line.name == event.line for event in events)]


def _subjects(verdict: Verdict, zones: Sequence[Zone]) -> list[Detection]:
    """Only those concerned are boxed, so that nobody else seems accused."""
    concerned = {event.track_id for event in verdict.events}
    crowded = {event.zone for event in verdict.events if event.type is EventType.CROWDING}
    labels = {label for zone in zones if zone.name in crowded for label in zone.labels}
    shown = [each for each in verdict.detections if each.track_id in concerned or each.label in labels]
    return list({each.track_id: each for each in (*verdict.subjects, *shown)}.values())


def _stamp(canvas: Bytes, text: str) -> None:
    """In the top left corner, away from the ground that zones are drawn on."""
    (width, _), _ = cv2.getTextSize(text, _FONT, 1, 1)
    scale = min(0.5, 0.95 * canvas.shape[1] / width)
    (width, height), descent = cv2.getTextSize(text, _FONT, scale, 1)
    cv2.rectangle(canvas, (0, 0), (width + descent, height + 2 * descent), (0, 0, 0), cv2.FILLED)
    cv2.putText(canvas, text, (descent // 2, height + descent), _FONT, scale, (255, 255, 255), 1, cv2.LINE_AA)


def _draw_shape(canvas: Bytes, shape: Zone | Line) -> None:
    corners = shape.polygon if isinstance(shape, Zone) else shape.points
    points = (np.array(corners) * canvas.shape[1::-1]).round().astype(np.int32)
    cv2.polylines(canvas, [points], isinstance(shape, Zone), _ALERT, 2, cv2.LINE_AA)
