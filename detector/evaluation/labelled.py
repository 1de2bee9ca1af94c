"""A labelled set: a COCO `labels.json` beside its photos or its video."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from detector.arrays import Doubles


class LabelsError(ValueError):
    """A folder that is not a labelled set."""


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


class _Info(BaseModel):
    label: str = "person"
    aspect: float | None = Field(default=None, gt=0)
    min_height: float = 0
    video: str | None = None


class _Image(BaseModel):
    id: int | str
    file_name: str | None = None
    frame: int | None = Field(default=None, ge=0)


class _Annotation(BaseModel, allow_inf_nan=False):
    image_id: int | str
    category_id: int
    bbox: tuple[float, float, float, float]
    iscrowd: bool = False


class _Category(BaseModel):
    id: int
    name: str


class _Document(BaseModel):
    info: _Info = _Info()
    images: list[_Image] = Field(min_length=1)
    annotations: list[_Annotation]
    categories: list[_Category]


def read_set(folder: Path, label: str | None = None) -> LabelledSet:
    """The set in `folder`, for `label` or else the one that its `info` names."""
    file = folder / "labels.json"
    document = _read_document(file)
    info = document.info
    label = label or info.label
    categories = {category.name: category.id for category in document.categories}
    if label not in categories:
        raise LabelsError(f"{file} has no label {label!r}; it has: {', '.join(sorted(categories))}")
    boxes: dict[tuple[int | str, bool], list[list[float]]] = defaultdict(list)
    for annotation in document.annotations:
        if annotation.category_id == categories[label]:
            x, y, width, height = annotation.bbox
            boxes[annotation.image_id, annotation.iscrowd or height < info.min_height].append(
                [x, y, x + width, y + height]
            )
    frames = [
        LabelledFrame(
            *_locate(file, info, image),
            objects=np.array(boxes[image.id, False], float).reshape(-1, 4),
            ignored=np.array(boxes[image.id, True], float).reshape(-1, 4),
        )
        for image in document.images
    ]
    video = folder / info.video if info.video else None
    return LabelledSet(folder.resolve().name, label, frames, video, info.aspect, info.min_height)


def _read_document(file: Path) -> _Document:
    try:
        return _Document.model_validate_json(file.read_bytes())
    except OSError as error:
        raise LabelsError(f"cannot read {file}: {error.strerror}") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise LabelsError(f"{file} is not in the COCO layout ({place}: {first['msg']})") from None


def _locate(file: Path, info: _Info, image: _Image) -> tuple[Path, int]:
    if info.video and image.frame is not None:
        return file.parent / info.video, image.frame
    if not info.video and image.file_name:
        return file.parent / image.file_name, 0
    raise LabelsError(f"{file}: image {image.id} has no {'frame' if info.video else 'file_name'}")
