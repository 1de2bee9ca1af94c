"""Completes a photo's labels with the rows (box, score) that the teacher found in it."""

from dataclasses import replace

import numpy as np

from detector.arrays import Floats
from detector.training.boxes import areas, intersections, overlaps
from detector.training.sources import Photo, as_boxes

_SURE, _POSSIBLE = 0.9, 0.5
"""The teacher's scores from which an object is a label, and from which one is ignored."""
_BODY = np.array([-1, 0, 1, 6], np.float32)
"""How far a body may reach beyond the sides of its head's box, in the head's widths and heights."""


def add_found(photo: Photo, found: Floats) -> Photo:
    """Add those of the teacher's rows (box, score) that are new: as labels if sure, and otherwise to be ignored."""
    boxes, ignored = photo.boxes, photo.ignored
    for row in found[np.argsort(-found[:, 4])]:
        box, score = row[None, :4], row[4]
        if score < _POSSIBLE or (overlaps(box, boxes) > 0.5).any():
            continue
        covered = intersections(box, np.vstack([photo.boxes, photo.ignored])) > 0.6 * areas(box)
        confirmed = overlaps(box, photo.ignored) > 0.7
        if score >= _SURE and (confirmed.any() or not covered.any()):
            boxes, ignored = np.vstack([boxes, box]), ignored[overlaps(box, ignored) <= 0.7]
        else:
            ignored = np.vstack([ignored, box])
    return replace(photo, boxes=as_boxes(boxes), ignored=as_boxes(ignored))


def head_drops(body: Floats, heads: Floats) -> Floats:
    """How far each head's top is from that of `body`, in its own heights. It is infinite if it cannot be the body's."""
    drops = np.abs(heads[:, 1] - body[1]) / (heads[:, 3] - heads[:, 1])
    return np.where((intersections(body, heads) > 0.7 * areas(heads)) & (drops < 0.6), drops, np.inf)


def add_bodies(photo: Photo, found: Floats) -> Photo:
    """Replace boxes of heads with boxes of people.

    A possible person with a labelled head at the top is a sure one. The place under any other head is ignored.
    """
    heads, bodies = photo.boxes, as_boxes([])
    for row in found[np.argsort(-found[:, 4])]:
        box, score = row[None, :4], row[4]
        if score < _POSSIBLE or (overlaps(box, bodies) > 0.7).any():
            continue
        if np.isfinite(drops := head_drops(box[0], heads)).any():
            bodies, heads = np.vstack([bodies, box]), np.delete(heads, drops.argmin(), axis=0)
    taught = add_found(replace(photo, boxes=bodies), found)
    unseen = heads + _BODY * np.tile(heads[:, 2:] - heads[:, :2], 2)
    return replace(taught, ignored=as_boxes(np.vstack([taught.ignored, unseen])))
