"""Identities: ByteTrack on a peer's boxes, IDF1, and how soon a newcomer is reported."""

import itertools
from collections import defaultdict
from collections.abc import Iterable

import motmetrics
import numpy as np
import supervision
from trackers import ByteTrackTracker
from trackers.utils.iou import BIoU

from benchmarks.harness import Line, Run, labels_of
from detector.arrays import Doubles
from detector.boxes import overlaps
from detector.evaluation.matching import reshaped

Tracked = dict[int, list[float]]
"""One frame's boxes by identity."""


def byte_track(run: Run, threshold: float, every: int = 1) -> Run:
    """The peer on every n-th frame. Between those, tracked boxes keep their velocity and the rest stay put.

    The tracker's own time is left out, in its favour.
    """
    fps = labels_of(run.name)["info"]["fps"] / every
    # People move too far in five frames for their boxes to overlap, unless the boxes are widened.
    similarity = BIoU(buffer_ratio=0.5) if every > 1 else None
    tracker = ByteTrackTracker(60, fps, threshold, 1, high_conf_det_threshold=threshold, iou=similarity)
    lines, last = [], {}
    for line in run.lines[::every]:
        people = [each for each in line["detections"] if each["label"] == "person"]
        boxes, scores = _boxes(each["box"] for each in people), np.array([each["score"] for each in people])
        found = tracker.update(supervision.Detections(boxes, confidence=scores))
        ids = found.tracker_id.tolist()
        steps = [(box - last.get(i, box)) / every for i, box in zip(ids, found.xyxy, strict=True)]
        last = {i: box for i, box in zip(ids, found.xyxy, strict=True) if i >= 0}
        for ahead in range(every):
            detections = [
                {"label": "person", "score": score, "box": (box + ahead * _shift(step)).tolist(), "track_id": i}
                for box, score, step, i in zip(found.xyxy, found.confidence if ids else [], steps, ids, strict=True)
            ]
            lines.append({"frame": line["frame"] + ahead, "detections": detections, "cpu_ms": line["cpu_ms"] / every})
    return Run(run.name, lines)


def idf1(run: Run, min_score: float) -> float:
    accumulator = motmetrics.MOTAccumulator(auto_id=True)
    for line, truth in zip(run.lines, labelled_tracks(run.name), strict=False):
        found = _reported(line, min_score)
        iou = _iou(truth, found)
        accumulator.update(list(truth), list(found), np.where(iou >= 0.5, 1 - iou, np.nan))
    return float(motmetrics.metrics.create().compute(accumulator, metrics=["idf1"])["idf1"].iloc[0])


def newcomer_delays(run: Run, min_score: float = 0.5) -> list[float]:
    """For each labelled person, their seconds in full view before they are reported; infinite if they never are.

    Full view: 48 px or taller, clear of the frame's edges, and under a tenth covered by any other labelled box.
    People with half a second of it or less are left out.
    """
    labels, in_view_s, delays = labels_of(run.name), defaultdict(float), {}
    size = labels["images"][0]["width"], labels["images"][0]["height"]
    for line, truth in zip(run.lines, labelled_tracks(run.name), strict=True):
        boxes = _boxes(truth.values())
        found = _boxes(each["box"] for each in line["detections"] if each["score"] >= min_score)
        is_found = upright_iou(boxes, found).max(axis=1, initial=0) >= 0.5
        is_clear = (overlaps(boxes, boxes)[1] > 0.1).sum(axis=1) == 1
        is_inside = (boxes[:, :2] > 0).all(axis=1) & (boxes[:, 2:] < size).all(axis=1)
        for person in itertools.compress(truth, is_found):
            delays.setdefault(person, in_view_s[person])
        for person in itertools.compress(truth, is_clear & is_inside & (boxes[:, 3] - boxes[:, 1] >= 48)):
            in_view_s[person] += 1 / labels["info"]["fps"]
    return [delays.get(person, np.inf) for person, seconds in in_view_s.items() if seconds > 0.51]


def labelled_tracks(name: str) -> list[Tracked]:
    labels, by_image = labels_of(name), defaultdict(dict)
    for annotation in labels["annotations"]:
        if not annotation["iscrowd"]:
            x, y, width, height = annotation["bbox"]
            by_image[annotation["image_id"]][annotation["track_id"]] = [x, y, x + width, y + height]
    return [by_image[image["id"]] for image in sorted(labels["images"], key=lambda image: image["frame"])]


def _reported(line: Line, min_score: float) -> Tracked:
    people = (each for each in line["detections"] if each["score"] >= min_score and each["track_id"] >= 0)
    return {each["track_id"]: each["box"] for each in people}


def upright_iou(truth: Doubles, found: Doubles) -> Doubles:
    """With every box at the referee's aspect of 0.41."""
    return overlaps(reshaped(truth, 0.41), reshaped(found, 0.41))[0]


def _iou(truth: Tracked, found: Tracked) -> Doubles:
    return upright_iou(_boxes(truth.values()), _boxes(found.values()))


def _boxes(rows: Iterable[list[float]]) -> Doubles:
    return np.array(list(rows), float).reshape(-1, 4)


def _shift(step: Doubles) -> Doubles:
    """Only the centre's motion: extrapolating a change of size does the peer harm."""
    return np.tile((step[:2] + step[2:]) / 2, 2)
