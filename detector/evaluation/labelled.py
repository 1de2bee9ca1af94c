"""A labelled set: a COCO `labels.json` beside its photos or its video."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from detector.arrays import Doubles
from detector.evaluation.coco import Image, Info, LabelsError, read_document

__all__ = ["LabelledFrame", "LabelledSet", "LabelsError", "read_set"]


class LabelledFrame(NamedTuple):
    path: Path  # the photo, or the video
    number: int  # in the video, from 0; 0 for a photo
    objects: Doubles  # (n, 4) boxes to find
    ignored: Doubles  # (m, 4) crowds and objects under the min height: neither hits nor false alarms


@dataclass(frozen=True)
class LabelledSet:
    """The frames and the protocol. With an `aspect`, every box is given that width / height before matching."""

    name: str
    label: str
    frames: list[LabelledFrame]
    video: Path | None = None
    aspect: float | None = None
    min_height: float = 0
    iou: float = 0.5  # what a hit must exceed


def read_set(folder: Path, label: str | None = None) -> LabelledSet:
    """The set in `folder`, for `label` or else the one that its `info` names."""
    file = folder / "labels.json"
    document = read_document(file)
    if not document.images:
        raise LabelsError(f"{file} lists no images")
    info = document.info
    label = label or info.label
    wanted = {category.id for category in document.categories if category.name == label}
    if not wanted:
        names = sorted({category.name for category in document.categories})
        raise LabelsError(f"{file} has no label {label!r}; it has: {', '.join(names)}")
    boxes: dict[tuple[str, bool], list[tuple[float, ...]]] = defaultdict(list)
    for each in document.annotations:
        if each.category_id in wanted:
            boxes[each.image_id, each.iscrowd or each.bbox[3] < info.min_height].append(each.corners)
    frames = [
        LabelledFrame(
            *_locate(file, info, image),
            objects=np.array(boxes[image.id, False], float).reshape(-1, 4),
            ignored=np.array(boxes[image.id, True], float).reshape(-1, 4),
        )
        for image in document.images
    ]
    video = folder / info.video if info.video else None
    return LabelledSet(folder.resolve().name, label, frames, video, info.aspect, info.min_height, info.iou)


def _locate(file: Path, info: Info, image: Image) -> tuple[Path, int]:
    if info.video and image.frame is not None:
        return file.parent / info.video, image.frame
    if not info.video and image.file_name:
        return file.parent / image.file_name, 0
    raise LabelsError(f"{file}: image {image.id} has no {'frame' if info.video else 'file_name'}")
