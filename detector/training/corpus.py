"""The public sets that the shipped models learn from, and how much of each `person` sees."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from detector.arrays import Floats
from detector.training.boxes import sizes
from detector.training.sources import Photo, as_boxes, images_in, read_coco, read_voc, read_yolo
from detector.training.taught import add_bodies, add_found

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
    """The shares are those of its `Source`."""

    name: str
    read: Callable[[Folders], list[Photo]]
    object_share: float
    background_share: float
    teach: Callable[[Photo, Floats], Photo] | None = None
    """How the objects that the teacher finds join the labels."""
    every: int = 1
    """Only every so many of its photos are used, so that all the sets fit in memory."""
    cut_outs: int = 0
    """How many of its objects are cut out, to be pasted into distant scenes."""


def labelled_set(name: str, *, complete: bool = True) -> Callable[[Folders], list[Photo]]:
    return lambda folders: read_coco(folders.data / name / "labels.json", "person", complete=complete)


def voc_2007(data: Path, repositories: Path, label: str) -> list[Photo]:
    """VOC 2007 trainval, less `voc-test`."""
    images = repositories / "VOC-Datasets/VOC-Datasets/voc2007"
    photos = read_voc(images, repositories / "yolov5-PASCAL-VOC/VOCdevkit/VOC2007/Annotations", label)
    held_out = {path.stem for path in images_in(data / "voc-test")}
    return [photo for photo in photos if photo.path.stem not in held_out]


def coco(folders: Folders) -> list[Photo]:
    root = folders.repositories / "coco_yolo/coco"
    return [ignore_coco_crowd(photo) for photo in read_yolo(root / "images", root / "labels", 0)]


def ignore_coco_crowd(photo: Photo) -> Photo:
    """COCO labels about a dozen people singly and the rest as a region, which YOLO copies list as the last box."""
    if len(photo.boxes) < _COCO_CROWDED:
        return photo
    return replace(photo, boxes=photo.boxes[:-1], ignored=photo.boxes[-1:])


def roboflow(root: Path, *classes: int, complete: bool = True) -> list[Photo]:
    """One copy of each photo, since an export may repeat them with different distortions."""
    splits = [split for split in (root / "train", root / "valid", root / "test") if split.is_dir()]
    return one_copy(p for s in splits for p in read_yolo(s / "images", s / "labels", *classes, complete=complete))


def one_copy(photos: Iterable[Photo]) -> list[Photo]:
    return list({_original_name(photo): photo for photo in photos}.values())


def _original_name(photo: Photo) -> str:
    return photo.path.name.split(".rf.")[0]


def _unlabelled(*folders: Path) -> list[Photo]:
    return [Photo(path, as_boxes([]), as_boxes([])) for folder in folders for path in images_in(folder)]


def _capston(folders: Folders) -> list[Photo]:
    photos = roboflow(folders.repositories / "Person-Tracker/Capston2-11", 0, complete=False)
    return [photo for photo in photos if len(photo.boxes)]


def cctv(folders: Folders) -> list[Photo]:
    return _unlabelled(folders.repositories / "Human-Detection-Dataset-/human detection dataset")


def hard_hats(folders: Folders) -> list[Photo]:
    """The boxes are heads."""
    copies = set((folders.data / "hard-hat-exclude.txt").read_text(encoding="utf-8").split())
    photos = roboflow(folders.repositories / "helmet-safety-detection/Hard-Hat-Workers-1", 0, 1)
    return [photo for photo in photos if _original_name(photo) not in copies]


def _work_wear(folders: Folders) -> list[Photo]:
    """The boxes are heads."""
    photos = roboflow(folders.repositories / "Labeling-data-for-safety-helmets-and-work-uniforms/dataset", 0, 1)
    return [photo for photo in photos if _original_name(photo) not in ("001650_jpg", "part2_000252_jpg")]


def _machines(folders: Folders) -> list[Photo]:
    names = "Construction_Vehicle_Dataset", "Construction-Machines-Images-Dataset"
    return [
        photo for photo in _unlabelled(*(folders.repositories / name for name in names)) if photo.path.stem != "431"
    ]


def _forklifts(folders: Folders) -> list[Photo]:
    """Those in `train` are flipped and turned, which suits only backgrounds."""
    root = folders.repositories / "yolov5_forklift/data/forklift_data"
    photos = one_copy(read_yolo(root / "images", root / "labels", 1))
    return [photo for photo in photos if photo.path.parent.name != "train" or not len(photo.boxes)]


def _infrared(folders: Folders) -> list[Photo]:
    photos = roboflow(folders.repositories / "thief-detection.v5i.yolov5pytorch--1-", 3, 4, 5, 6)
    frames = {f"frame{number}_jpg" for number in range(431, 976)}
    return [photo for photo in photos if _original_name(photo) in frames and len(photo.boxes)]


def _thermal(folders: Folders) -> list[Photo]:
    root = folders.repositories / "HIT-UAV-Infrared-Thermal-Dataset/normal_xml"
    return read_voc(root / "JPEGImages", root / "Annotations", "Person")


def _lying(folders: Folders) -> list[Photo]:
    root = folders.repositories / "detectHumans/dataset"
    return read_yolo(root / "images/train", root / "labels/train", 0, complete=False)


def _deer(folders: Folders) -> list[Photo]:
    return _unlabelled(folders.repositories / "cameratrap/data/deer_train")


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
    PublicSet("coco", coco, 18, 12),
    PublicSet("voc", lambda folders: voc_2007(folders.data, folders.repositories, "person"), 9, 15, every=2),
    PublicSet("site", labelled_set("site-train"), 12, 9, add_found, cut_outs=480),
    PublicSet("hard-hats", hard_hats, 28, 24, add_bodies, cut_outs=768),
    PublicSet("work-wear", _work_wear, 4, 3, add_bodies, every=2),
    PublicSet("inria", labelled_set("inria-train", complete=False), 5, 0, add_found),
    PublicSet("cctv", cctv, 7, 7, add_found, cut_outs=96),
    PublicSet("capston", _capston, 4, 0, every=2),
    PublicSet("caltech", _caltech, 3, 4, every=2),
    PublicSet("hazy", _hazy, 3, 0),
    PublicSet("machines", _machines, 1, 17, add_found),
    PublicSet("forklifts", _forklifts, 0.5, 2),
    PublicSet("infrared", _infrared, 1, 1),
    PublicSet("thermal", _thermal, 1, 1, every=6),
    PublicSet("lying", _lying, 1.5, 0),
    PublicSet("deer", _deer, 0, 2, every=3),
)
