"""Recognises copies of the measuring sets' pictures, so that none is learnt from."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from detector.arrays import Bytes, Floats
from detector.training.sources import Photo, as_boxes, images_in

_SIDE = 24
_ALIKE = 0.7
_FRAME_STEP = 20


class HeldOut:
    """The pictures and videos of every set in a folder that is not named `*-train`."""

    def __init__(self, data: Path) -> None:
        sets = [folder for folder in sorted(data.iterdir()) if folder.is_dir() and not folder.name.endswith("-train")]
        pictures = (picture for folder in sets for picture in _pictures(folder))
        self._prints = np.array([_fingerprint(picture) for picture in pictures]).reshape(-1, _SIDE, _SIDE)

    def holds(self, pixels: Bytes) -> bool:
        """Whether `pixels` is one of them, perhaps resized, stretched, mirrored or recompressed."""
        mark = _fingerprint(pixels)
        return any((np.tensordot(self._prints, view) > _ALIKE).any() for view in (mark, mark[:, ::-1]))


def _pictures(folder: Path) -> Iterator[Bytes]:
    for path in images_in(folder):
        yield Photo(path, as_boxes([]), as_boxes([])).read()
    for path in sorted([*folder.glob("*.mp4"), *folder.glob("*.flv")]):
        with av.open(str(path)) as video:
            for index, frame in enumerate(video.decode(video=0)):
                if index % _FRAME_STEP == 0:
                    yield np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)


def _fingerprint(pixels: Bytes) -> Floats:
    """A unit-length thumbnail, less the broad shading that all landscapes share."""
    grey = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    detail = grey.astype(np.float32) - cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.5)
    return np.asarray(detail / (np.linalg.norm(detail) + 1), np.float32)
