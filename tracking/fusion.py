"""Joins several models' detections, so that an object which two of them find is reported once, under one id."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from detector.boxes import overlaps
from detector.detections import Detections
from tracking.identities import cheapest_first

# Two models' boxes are on one object if they overlap this much, or less when one lies inside the other.
_SAME_IOU = 0.3
_INSIDE_COVER, _INSIDE_IOU = 0.8, 0.15
_CONFIDENT = 0.5
_MEMORY_S = 15.0  # longer than a filter remembers a lost track


class _Member(NamedTuple):
    """One model's detection of an object."""

    score: float
    model: int
    row: int


class _Alias(NamedTuple):
    shared_id: int
    seen_s: float


class Fusion:
    """Each model numbers its own tracks. An object keeps the id under which it has been reported longest."""

    def __init__(self, ids: Iterator[int]) -> None:
        self._ids = ids
        self._aliases: dict[tuple[int, int], _Alias] = {}  # by model and that model's id
        self._frames_reported: dict[int, int] = {}

    def join(self, parts: Sequence[Detections], now_s: float) -> Detections:
        """`parts` holds each model's detections. An object gets the box and score of the model that is surest."""
        groups = _group(parts)
        if not groups:
            return Detections.merge(parts)
        joined = Detections.merge([parts[best.model][np.array([best.row])] for best, *_ in groups])
        if joined.track_ids is None:
            return joined
        return replace(joined, track_ids=np.array(self._number(groups, parts, now_s)))

    def shared_id(self, model: int, own_id: int) -> int:
        alias = self._aliases.get((model, own_id))
        return alias.shared_id if alias else own_id

    def _number(self, groups: list[list[_Member]], parts: Sequence[Detections], now_s: float) -> list[int]:
        own_ids: list[list[int]] = [[] if part.track_ids is None else part.track_ids.tolist() for part in parts]
        claims = [
            (self.shared_id(member.model, own_ids[member.model][member.row]), member.score, index)
            for index, group in enumerate(groups)
            for member in group
        ]
        claims.sort(key=lambda claim: (-self._frames_reported.get(claim[0], 0), claim[0], -claim[1]))
        granted: dict[int, int] = {}
        for track_id, _, index in claims:
            if index not in granted and track_id not in granted.values():
                granted[index] = track_id
        ids = [granted.get(index) or next(self._ids) for index in range(len(groups))]
        for track_id, group in zip(ids, groups, strict=True):
            self._frames_reported[track_id] = self._frames_reported.get(track_id, 0) + (group[0].score >= _CONFIDENT)
            for member in group:
                self._aliases[member.model, own_ids[member.model][member.row]] = _Alias(track_id, now_s)
        self._forget(now_s - _MEMORY_S)
        return ids

    def _forget(self, before_s: float) -> None:
        self._aliases = {key: alias for key, alias in self._aliases.items() if alias.seen_s >= before_s}
        self._frames_reported = {each: self._frames_reported[each] for each, _ in self._aliases.values()}


def _group(parts: Sequence[Detections]) -> list[list[_Member]]:
    """Each object's detections, at most one from each model. Groups and their members come best first."""
    groups: list[list[_Member]] = []
    for model, part in enumerate(parts):
        leaders = [max(group) for group in groups]
        iou, cover = overlaps(part.boxes_xyxy, np.reshape([parts[m].boxes_xyxy[row] for _, m, row in leaders], (-1, 4)))
        is_same = (iou > _SAME_IOU) | ((cover > _INSIDE_COVER) & (iou > _INSIDE_IOU))
        is_same &= part.labels[:, None] == np.array([parts[m].labels[row] for _, m, row in leaders], str)
        # Weighted by score, so that a doubtful box does not come between two confident ones.
        agreement = iou * np.minimum.outer(part.scores, [leader.score for leader in leaders])
        for row, index in enumerate(cheapest_first(np.where(is_same, -agreement, np.inf)).tolist()):
            member = _Member(float(part.scores[row]), model, row)
            if index < 0:
                groups.append([member])
            else:
                groups[index].append(member)
    return sorted((sorted(group, reverse=True) for group in groups), reverse=True)
