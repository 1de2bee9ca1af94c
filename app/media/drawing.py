"""Results drawn on their pictures."""

from collections.abc import Sequence

import cv2
import numpy as np

from app.domain.results import Detection
from detector.arrays import Bytes

_COLOURS = [(255, 196, 0), (0, 200, 255), (80, 230, 100), (255, 110, 200), (255, 130, 50), (170, 150, 255)]
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_JPEG_QUALITY = 80


def draw_detections(rgb: Bytes, detections: Sequence[Detection], zoom: float = 1.0) -> Bytes:
    """A copy of `rgb`, which shows their frame at `zoom`, with a captioned box for each, coloured by identity."""
    canvas = np.array(rgb, order="C")
    thickness = max(1, round(max(canvas.shape[:2]) / 640))
    for detection in reversed(detections):
        _draw_box(canvas, detection, zoom, thickness)
    return canvas


def encode_jpeg(rgb: Bytes, max_width: int | None = None) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    height, width = rgb.shape[:2]
    if max_width and max_width < width:
        bgr = cv2.resize(bgr, (max_width, max(1, height * max_width // width)), interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


def _draw_box(canvas: Bytes, detection: Detection, zoom: float, thickness: int) -> None:
    x1, y1, x2, y2 = (round(zoom * value) for value in detection.box)
    colour = _COLOURS[(detection.track_id or 0) % len(_COLOURS)]
    identity = "" if detection.track_id is None else f" #{detection.track_id}"
    caption, scale = f"{detection.label}{identity} {detection.score:.2f}", 0.35 * thickness
    (width, height), descent = cv2.getTextSize(caption, _FONT, scale, thickness)
    bottom = max(y1, height + descent)
    cv2.rectangle(canvas, (x1, y1), (x2, y2), colour, thickness + 1)
    cv2.rectangle(canvas, (x1, bottom - height - descent), (x1 + width, bottom), colour, cv2.FILLED)
    cv2.putText(canvas, caption, (x1, bottom - descent + 1), _FONT, scale, (0, 0, 0), thickness, cv2.LINE_AA)
