"""A COCO label file, as both scoring and training read it."""

import json
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat, TypeAdapter, ValidationError, model_validator

_Id = Annotated[str, BeforeValidator(str)]
"""Tools write the same id as 7 in one place and "7" in another."""


class LabelsError(ValueError):
    """Labels that cannot be used. Each of `faults` is one line that names a file, and the message is the first."""

    def __init__(self, *faults: str) -> None:
        super().__init__(faults[0])
        self.faults = faults


class Info(BaseModel):
    label: str = "person"
    aspect: float | None = Field(default=None, gt=0)
    min_height: float = 0
    iou: float = Field(default=0.5, gt=0, lt=1)
    video: str | None = None


class Image(BaseModel):
    id: _Id
    file_name: str | None = None
    frame: int | None = Field(default=None, ge=0)
    width: float | None = None
    height: float | None = None


_Outline = TypeAdapter(Annotated[list[Annotated[list[FiniteFloat], Field(min_length=6)]], Field(min_length=1)])


class Annotation(BaseModel, allow_inf_nan=False):
    image_id: _Id
    category_id: _Id
    bbox: tuple[float, float, float, float]
    iscrowd: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _bound_outline(cls, fields: object) -> object:
        """Polygons stand in for a missing box."""
        if not isinstance(fields, dict):
            return fields
        box = fields.get("bbox")
        if not box and fields.get("segmentation"):
            outline = _Outline.validate_python(fields["segmentation"])
            xs, ys = ([value for part in outline for value in part[axis::2]] for axis in (0, 1))
            box = min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)
        return fields | {"bbox": box}

    @property
    def corners(self) -> tuple[float, float, float, float]:
        x, y, width, height = self.bbox
        return x, y, x + width, y + height


class Category(BaseModel):
    id: _Id
    name: _Id


class Document(BaseModel):
    info: Annotated[Info, BeforeValidator(lambda info: info or {})] = Info()
    images: list[Image]
    annotations: list[Annotation]
    categories: list[Category]


def read_text(file: Path) -> str:
    """Label files come in UTF-8 and UTF-16, with a byte order mark or none."""
    try:
        data = file.read_bytes()
    except OSError as error:
        raise LabelsError(f"cannot read {file}: {error.strerror}") from None
    return data.decode(json.detect_encoding(data), errors="replace")


def read_document(file: Path) -> Document:
    try:
        return Document.model_validate_json(read_text(file))
    except ValidationError as error:
        places = ((".".join(map(str, each["loc"])) or "the file", each["msg"]) for each in error.errors())
        raise LabelsError(*(f"{file} is not in the COCO layout ({place}: {why})" for place, why in places)) from None
