"""Holds every label against its photo, so that all faults are known before any training."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from detector.arrays import Bytes, Doubles
from detector.evaluation.coco import LabelsError
from detector.training.exports.folder import folded
from detector.training.exports.layouts import Entry, Export
from detector.training.sources import Photo, as_boxes

log = logging.getLogger(__name__)

Decode = Callable[[Path], Bytes]
"""A photo's upright RGB pixels. It raises ValueError or OSError for a file that has none."""

_OVERHANG = 0.1  # of the photo's side: tools let a box stick out a little


def class_counts(exports: Sequence[Export]) -> dict[str, int]:
    """By name."""
    marks = (mark for export in exports for entry in export.entries for mark in entry.sheet.marks)
    return dict(sorted(Counter(mark.name for mark in marks).items()))


def listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} ({count})" for name, count in counts.items()) or "none"


def require_classes(exports: Sequence[Export], classes: Sequence[str]) -> None:
    counts = class_counts(exports)
    for name in classes:
        if folded(name) not in map(folded, counts):
            folders = ", ".join(str(export.folder) for export in exports)
            raise LabelsError(f"nothing in {folders} is labelled {name!r}: choose with --class from {listed(counts)}")


def checked_photo(entry: Entry, classes: Sequence[str], decode: Decode, faults: list[str]) -> Photo | None:
    """The photo with the boxes of `classes`, on its upright pixels. The other classes are checked too."""
    try:
        height, width = decode(entry.image).shape[:2]
        boxes = _upright_boxes(entry, width, height)
    except (ValueError, OSError) as error:
        faults.append(f"{entry.image}: {getattr(error, 'strerror', None) or error}")
        return None
    size, marks = np.array([width, height] * 2), entry.sheet.marks
    inside, wanted = boxes.clip(0, size), {folded(name) for name in classes}
    kept: dict[bool, dict[tuple[float, ...], None]] = {False: {}, True: {}}
    for mark, box, cut in zip(marks, boxes, inside, strict=True):
        if (box[2:] < box[:2]).any():
            faults.append(f"{mark.where}: the box has a negative width or height")
        elif (abs(box - cut) > _OVERHANG * size + 1).any() and not entry.sheet.in_fractions:
            corners = ", ".join(f"{value:.0f}" for value in box)
            faults.append(f"{mark.where}: the box ({corners}) is out of range for a photo of {width}x{height}")
        elif (cut[2:] - cut[:2] <= 1).any():
            log.warning("%s: the box is empty, and is left out", mark.where)
        elif folded(mark.name) in wanted:
            kept[mark.is_ignored][tuple(cut)] = None  # an object in two merged classes counts once
    return Photo(entry.image, as_boxes(kept[False]), as_boxes(kept[True]), decode=decode)


def _upright_boxes(entry: Entry, width: int, height: int) -> Doubles:
    """Most tools show a photo upright. One that does not gives itself away by stating the stored size."""
    sheet = entry.sheet
    boxes = np.array([mark.box for mark in sheet.marks], float).reshape(-1, 4)
    if sheet.size in (None, (width, height)):
        return boxes * (width, height, width, height) if sheet.in_fractions else boxes
    with Image.open(entry.image) as image:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    if sheet.size != (height, width) or orientation not in (5, 6, 7, 8):
        stated = "x".join(f"{side:g}" for side in sheet.size or ())
        raise ValueError(f"the photo is {width}x{height}, but {sheet.file} labels it at {stated}")
    boxes = boxes[:, [1, 0, 3, 2]]
    if orientation in (6, 7):
        boxes[:, [0, 2]] = width - boxes[:, [2, 0]]
    if orientation in (7, 8):
        boxes[:, [1, 3]] = height - boxes[:, [3, 1]]
    return boxes
