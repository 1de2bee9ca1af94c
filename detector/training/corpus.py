"""The public sets that the shipped models learn from, and how much of each `person` sees."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from detector.arrays import Floats
from detector.training.boxes import areas, intersections, overlaps, sizes
from detector.training.sources import Photo, as_boxes, images_in, read_coco, read_voc, read_yolo

_SURE, _POSSIBLE = 0.9, 0.5
"""The teacher's scores from which an object is a label, and from which one is ignored."""
_COCO_CROWDED = 12
_CALTECH_SMALLEST = 32


@dataclass(frozen=True)
class Folders:
    data: Path
    """The labelled sets: those named `*-train` are learnt from, and the others are kept out."""
    repositories: Path
    """Checkouts of the public repositories, each under its own name."""


@dataclass(frozen=True)
class PublicSet:
    """The shares and `copies` are those of its `Source`."""

    name: str
    read: Callable[[Folders], list[Photo]]
    object_share: float
    background_share: float
    copies: int
    taught: bool = False
    """Whether the teacher looks for people that the labels miss."""


def _set(name: str, *, complete: bool = True) -> Callable[[Folders], list[Photo]]:
    return lambda folders: read_coco(folders.data / name / "labels.json", "person", complete=complete)


def voc_2007(data: Path, repositories: Path, label: str) -> list[Photo]:
    """VOC 2007 trainval, less `voc-test`."""
    images = repositories / "VOC-Datasets/VOC-Datasets/voc2007"
    photos = read_voc(images, repositories / "yolov5-PASCAL-VOC/VOCdevkit/VOC2007/Annotations", label)
    held_out = {path.stem for path in images_in(data / "voc-test")}
    return [photo for photo in photos if photo.path.stem not in held_out]


def _coco(folders: Folders) -> list[Photo]:
    root = folders.repositories / "coco_yolo/coco"
    return [ignore_coco_crowd(photo) for photo in read_yolo(root / "images", root / "labels", 0)]


def ignore_coco_crowd(photo: Photo) -> Photo:
    """COCO labels about a dozen people singly and the rest as a region, which YOLO copies list as the last box."""
    if len(photo.boxes) < _COCO_CROWDED:
        return photo
    return replace(photo, boxes=photo.boxes[:-1], ignored=photo.boxes[-1:])


def _capston(folders: Folders) -> list[Photo]:
    """One copy of each photo; the set repeats them with different distortions."""
    root = folders.repositories / "Person-Tracker/Capston2-11"
    photos = [
        photo
        for split in ("train", "valid", "test")
        for photo in read_yolo(root / split / "images", root / split / "labels", 0, complete=False)
    ]
    return list({photo.path.name.split(".rf.")[0]: photo for photo in photos if len(photo.boxes)}.values())


def _cctv(folders: Folders) -> list[Photo]:
    paths = images_in(folders.repositories / "Human-Detection-Dataset-/human detection dataset")
    return [Photo(path, as_boxes([]), as_boxes([])) for path in paths]


def _hazy(folders: Folders) -> list[Photo]:
    root = folders.repositories / "pedestrian-detection-in-hazy-weather/dataset/hazy_person"
    splits = sorted(root.glob("PICTURES_*"))
    return [p for split in splits for p in read_voc(split / "PICTURES", split / "ANOTATION", "person", complete=False)]


def _caltech(folders: Folders) -> list[Photo]:
    """The frames with a person of some size, and every eighth of the rest."""
    root = folders.repositories / "arc-evaluator/TeamVision93"
    photos = [read_caltech(path, root / "groundTruth" / f"{path.stem}.txt") for path in images_in(root / "images")]
    return [photo for index, photo in enumerate(photos) if len(photo.boxes) or index % 8 == 0]


def read_caltech(image: Path, labels: Path) -> Photo:
    """A line is a label, x, y, width, height and an occlusion flag. Only clear single people are learnt."""
    rows = [line.split() for line in labels.read_text(encoding="utf-8").splitlines() if not line.startswith("%")]
    boxes = np.array([row[1:5] for row in rows], np.float32).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    clear = np.array([row[0] == "person" and row[5] == "0" for row in rows], bool) & (sizes(boxes) >= _CALTECH_SMALLEST)
    return Photo(image, as_boxes(boxes[clear]), as_boxes(boxes[~clear]))


PUBLIC_SETS = (
    PublicSet("coco", _coco, 28, 22, 3),
    PublicSet("voc", lambda folders: voc_2007(folders.data, folders.repositories, "person"), 21, 40, 3),
    PublicSet("site", _set("site-train"), 20, 17, 12, taught=True),
    PublicSet("inria", _set("inria-train", complete=False), 8, 0, 12, taught=True),
    PublicSet("cctv", _cctv, 9, 12, 0, taught=True),
    PublicSet("capston", _capston, 6, 0, 2),
    PublicSet("caltech", _caltech, 4, 9, 6),
    PublicSet("hazy", _hazy, 4, 0, 2),
)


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
