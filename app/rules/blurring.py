"""Hides heads in a picture, and leaves the rest of each person to be seen."""

import re

import cv2
import numpy as np

from app.domain.geometry import Box
from app.domain.results import DEFAULT_MIN_SCORE, PERSON
from app.rules.objects import Moment
from detector.arrays import Bytes
from detector.detections import Detections
from detector.frame import Frame

# What models call a person, and a head. Objects with any other label are left as they are.
PEOPLE = {PERSON, "people", "pedestrian", "human", "worker", "fullbody", "upperbody"}
HEADS = {"face", "head"}

_BLOCKS = 3  # across a head
# A doubtful person's head is blurred too, unless the box is so large that a real person would not be in doubt.
_BLUR_SCORE = 0.1
_LARGEST_DOUBTFUL = 0.1  # of the picture
_UPRIGHT, _LYING = 0.75, 1.4  # a box's width over its height
_CUT_OFF = 0.98  # of the picture's height


def blur_heads(canvas: Bytes, found: Detections, moment: Moment, frame: Frame) -> None:
    """`canvas` shows `frame`, at any size. Masked and doubtful people are blurred too, and whoever was just lost."""
    found = found.above(_BLUR_SCORE)
    sides = (found.boxes_xyxy[:, 2:] - found.boxes_xyxy[:, :2]) / (frame.width, frame.height)
    is_credible = (found.scores >= DEFAULT_MIN_SCORE) | (sides.prod(axis=1) <= _LARGEST_DOUBTFUL)
    objects = [*zip(found.labels[is_credible], found.boxes_xyxy[is_credible], strict=True)]
    objects += [(each.label, each.detection.box) for each in moment.gone]
    for label, box in objects:
        for head in head_places(str(label), tuple(box), frame.height):
            _blur(canvas, head, canvas.shape[1] / frame.width)


def head_places(label: str, box: Box, frame_height: int) -> list[Box]:
    """Where in its box an object's head may be."""
    words = set(re.findall(r"[a-z]+", label.lower()))
    x1, y1, x2, y2 = box
    width, height = x2 - x1, y2 - y1
    left, top, right = x1 - 0.1 * min(width, height), y1 - 0.06 * height, x2 + 0.1 * min(width, height)
    if not words & (PEOPLE | HEADS):
        return []
    if words & HEADS or (width > _UPRIGHT * height and y2 > _CUT_OFF * frame_height):  # head and shoulders at most
        return [(left, top, right, y2)]
    if width > _LYING * height:  # either end
        return [(left, top, x1 + 0.27 * width, y2), (x2 - 0.27 * width, top, right, y2)]
    return [(left, top, right, y1 + min(max(0.25 * height, 0.7 * width), 0.6 * height))]


def _blur(canvas: Bytes, box: Box, zoom: float) -> None:
    left, top, right, bottom = np.maximum(np.array(box) * zoom + (0, 0, 1, 1), 0).astype(int)
    head = canvas[top:bottom, left:right]
    if head.size:
        blocks = cv2.resize(head, (_BLOCKS, _BLOCKS), interpolation=cv2.INTER_AREA)
        head[:] = cv2.resize(blocks, head.shape[1::-1], interpolation=cv2.INTER_LINEAR)
