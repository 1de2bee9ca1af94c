"""A drawn face that OpenCV's frontal cascade accepts, and OpenCV's cascade files."""

from pathlib import Path

import cv2
import numpy as np

CASCADES = sorted(Path(cv2.data.haarcascades).glob("haarcascade_*.xml"))
FACE_FILE = Path(cv2.data.haarcascades) / "haarcascade_frontalface_default.xml"

# Centre, half axes and grey of each ellipse, for a face of size 200 at (0, 0): the head, then its features.
_HEAD = [((0, 0), (80, 105), 190), ((0, 26), (16, 5), 130), ((0, 54), (28, 6), 90)]
_EYE = [((33, -20), (22, 13), 130), ((33, -19), (13, 6), 40), ((35, -38), (21, 4), 80)]


def portrait(size, shape=(240, 320)):
    """RGB, with a face of that size in the middle."""
    canvas = np.full((300, 300), 80, np.uint8)
    for (x, y), axes, grey in [*_HEAD, *_EYE, *(((-x, y), axes, grey) for (x, y), axes, grey in _EYE)]:
        cv2.ellipse(canvas, (150 + x, 150 + y), axes, 0, 0, 360, grey, -1)
    zoom = size / 200
    placing = np.array([[zoom, 0, shape[1] / 2 - 150 * zoom], [0, zoom, shape[0] / 2 - 150 * zoom]])
    grey = cv2.warpAffine(cv2.GaussianBlur(canvas, None, 4), placing, shape[::-1], borderValue=80)
    return np.dstack([grey] * 3)
