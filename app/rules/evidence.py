"""The picture that is kept with an event."""

from collections.abc import Sequence

import cv2
import numpy as np

from app.domain.results import Detection
from app.domain.shapes import Line, Zone
from app.media.drawing import draw_detections, encode_jpeg
from app.media.picture import shrunk
from detector.arrays import Bytes, Doubles
from detector.frame import Frame

WIDTH = 800
_ALERT = (255, 70, 60)
_BLOCKS = 3  # across a head


def evidence(frame: Frame, shapes: Sequence[Zone | Line], subjects: Sequence[Detection], hidden: Doubles) -> bytes:
    """A JPEG with `shapes` and `subjects` drawn on it, and the heads in the boxes `hidden` (n, 4) blurred."""
    canvas = np.array(shrunk(frame, WIDTH).rgb)
    zoom = canvas.shape[1] / frame.width
    for box in hidden * zoom:
        _blur_head(canvas, box)
    for shape in shapes:
        _draw_shape(canvas, shape)
    return encode_jpeg(draw_detections(canvas, subjects, zoom))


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
