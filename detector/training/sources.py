"""Labelled photos for training, read from the COCO, YOLO and VOC layouts into one form."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
from PIL import Image

from detector.arrays import Bytes, Floats

_IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".webp"}

Box = Sequence[float]


@dataclass(frozen=True, eq=False)
class Photo:
    """One picture and where the objects of one class are in it. Boxes are rows of x1, y1, x2, y2 in pixels."""

    path: Path
    boxes: Floats
    ignored: Floats
    """Crowds and doubtful objects: neither positives nor background."""
    complete: bool = True
    """Whether every object is labelled, so that the rest of the picture may serve as background."""

    def read(self) -> Bytes:
        """The pixels as stored, whatever EXIF says: (height, width, 3), RGB."""
        pixels = cv2.imread(str(self.path), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
        if pixels is None:
            raise ValueError(f"{self.path} is not a readable image")
        return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), np.uint8)


def as_boxes(rows: Iterable[Box]) -> Floats:
    """An (n, 4) array of the rows that have an area."""
    boxes = np.array(list(rows), np.float32).reshape(-1, 4)
    return boxes[np.all(boxes[:, 2:] > boxes[:, :2], axis=1)]


def images_in(folder: Path) -> list[Path]:
    """Every image under `folder`, in order of name."""
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder")
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in _IMAGE_SUFFIXES)


def read_coco(labels: Path, label: str, *, complete: bool = True) -> list[Photo]:
    """The photos of a COCO file, whose file names are relative to its folder. `iscrowd` boxes are ignored."""
    document = json.loads(labels.read_text(encoding="utf-8"))
    wanted = {category["id"] for category in document["categories"] if category["name"] == label}
    if not wanted:
        names = ", ".join(sorted(category["name"] for category in document["categories"]))
        raise ValueError(f"{labels} has no label {label!r}; it has: {names}")
    boxes: dict[tuple[int, bool], list[Box]] = defaultdict(list)
    for annotation in document["annotations"]:
        if annotation["category_id"] in wanted:
            x, y, width, height = annotation["bbox"]
            boxes[annotation["image_id"], bool(annotation.get("iscrowd"))].append((x, y, x + width, y + height))
    return [
        Photo(
            labels.parent / image["file_name"],
            as_boxes(boxes[image["id"], False]),
            as_boxes(boxes[image["id"], True]),
            complete,
        )
        for image in document["images"]
    ]


def read_yolo(images: Path, labels: Path, class_index: int, *, complete: bool = True) -> list[Photo]:
    """The photos under `images`, labelled by the matching text files under `labels`; no file means no object."""
    photos = []
    for path in images_in(images):
        with Image.open(path) as image:
            size = np.tile(image.size, 2)
        fractions = _yolo_boxes(labels / path.relative_to(images).with_suffix(".txt"), class_index)
        photos.append(Photo(path, as_boxes(size * box for box in fractions), as_boxes([]), complete))
    return photos


def _yolo_boxes(file: Path, class_index: int) -> Iterator[Box]:
    """Boxes in fractions of the picture. A line is a class, then a centre and a size or the points of an outline."""
    lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    for fields in map(str.split, lines):
        if fields and int(fields[0]) == class_index:
            points = np.array(fields[1:], float).reshape(-1, 2)
            if len(points) == 2:
                points = np.array([points[0] - points[1] / 2, points[0] + points[1] / 2])
            yield (*points.min(axis=0), *points.max(axis=0))


def read_voc(images: Path, annotations: Path, label: str, *, complete: bool = True) -> list[Photo]:
    """The photos under `images` that have an XML file in `annotations`. `difficult` objects are ignored."""
    photos = []
    for path in images_in(images):
        file = annotations / f"{path.stem}.xml"
        if file.exists():
            objects = [item for item in ElementTree.parse(file).findall("object") if item.findtext("name") == label]
            easy = as_boxes(_voc_box(item) for item in objects if item.findtext("difficult") != "1")
            difficult = as_boxes(_voc_box(item) for item in objects if item.findtext("difficult") == "1")
            photos.append(Photo(path, easy, difficult, complete))
    return photos


def _voc_box(item: ElementTree.Element) -> Box:
    """VOC counts pixels from 1 and includes both ends."""
    x1, y1, x2, y2 = (float(item.findtext(f"bndbox/{edge}", "0")) for edge in ("xmin", "ymin", "xmax", "ymax"))
    return x1 - 1, y1 - 1, x2, y2
