"""Labelled photos for training, and readers for the public sets whose layouts are known."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from detector.arrays import Bytes, Floats
from detector.evaluation.coco import LabelsError
from detector.training.exports.folder import IMAGE_SUFFIXES
from detector.training.exports.formats import Sheet, coco_sheets, voc_sheet, yolo_sheet

Box = Sequence[float]


def read_stored(path: Path) -> Bytes:
    """The pixels as stored, whatever EXIF says."""
    pixels = cv2.imread(str(path), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    if pixels is None:
        raise ValueError(f"{path} is not a readable image")
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), np.uint8)


@dataclass(frozen=True, eq=False)
class Photo:
    """One picture and where the objects of one class are in it. Boxes are rows of x1, y1, x2, y2 in pixels."""

    path: Path
    boxes: Floats
    ignored: Floats
    """Crowds and doubtful objects: neither positives nor background."""
    complete: bool = True
    """Whether every object is labelled, so that the rest of the picture may serve as background."""
    decode: Callable[[Path], Bytes] = read_stored

    def read(self) -> Bytes:
        """(height, width, 3), RGB."""
        return self.decode(self.path)

    @property
    def size(self) -> tuple[int, int]:
        """The width and height."""
        height, width = self.read().shape[:2]
        return width, height


def as_boxes(rows: Iterable[Box]) -> Floats:
    """An (n, 4) array of the rows that have an area."""
    boxes = np.array(list(rows), np.float32).reshape(-1, 4)
    return boxes[np.all(boxes[:, 2:] > boxes[:, :2], axis=1)]


def count_objects(photos: Iterable[Photo]) -> int:
    return sum(len(photo.boxes) for photo in photos)


def images_in(folder: Path) -> list[Path]:
    """Every image under `folder`, in order of name."""
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder")
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in IMAGE_SUFFIXES)


def read_coco(labels: Path, label: str, *, complete: bool = True) -> list[Photo]:
    """The photos of a COCO file, whose file names are relative to its folder. `iscrowd` boxes are ignored."""
    faults: list[str] = []
    sheets = coco_sheets(labels, faults)
    _require_none(faults)
    if label not in (names := {mark.name for sheet in sheets for mark in sheet.marks}):
        raise LabelsError(f"{labels} has no label {label!r}; it has: {', '.join(sorted(names))}")
    return [_photo(labels.parent / sheet.image, sheet, {label}, complete) for sheet in sheets]


def read_yolo(images: Path, labels: Path, *classes: int, complete: bool = True) -> list[Photo]:
    """The photos under `images`, labelled by the matching text files under `labels`; no file means no object."""
    photos, faults = [], list[str]()
    for path in images_in(images):
        file = labels / path.relative_to(images).with_suffix(".txt")
        sheet = yolo_sheet(file, {}, faults) if file.exists() else Sheet(file, path.name, [])
        with Image.open(path) as image:
            photos.append(_photo(path, sheet, set(map(str, classes)), complete, image.size))
    _require_none(faults)
    return photos


def read_voc(images: Path, annotations: Path, label: str, *, complete: bool = True) -> list[Photo]:
    """The photos under `images` that have an XML file in `annotations`. `difficult` objects are ignored."""
    files, faults = ((path, annotations / f"{path.stem}.xml") for path in images_in(images)), list[str]()
    photos = [_photo(path, voc_sheet(file, faults), {label}, complete) for path, file in files if file.exists()]
    _require_none(faults)
    return photos


def _photo(path: Path, sheet: Sheet, names: set[str], complete: bool, unit: tuple[int, int] = (1, 1)) -> Photo:
    marks, scale = [mark for mark in sheet.marks if mark.name in names], np.tile(unit, 2)
    boxes, ignored = (as_boxes(scale * mark.box for mark in marks if mark.is_ignored == flag) for flag in (False, True))
    return Photo(path, boxes, ignored, complete)


def _require_none(faults: list[str]) -> None:
    if faults:
        raise LabelsError(*faults)
