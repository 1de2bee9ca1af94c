"""Lays out the sets of `vehicle` for `mspw train`: `python -m detector.training.vehicle DATA REPOSITORIES OUT`.

VOC has its own labels. The other sources were gathered for their people, so the teacher labels their street scenes.
"""

import json
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import typer

from detector.training.corpus import voc_2007
from detector.training.network import imagenet, teacher
from detector.training.network.held_out import HeldOut
from detector.training.network.processor import prepare_process
from detector.training.progress import progress
from detector.training.sources import Photo, as_boxes, images_in
from detector.training.taught import add_found

# For each set: a folder of REPOSITORIES, the step between the photos considered, and how many are kept.
_TAUGHT = {
    "coco": [("coco_yolo/coco/images", 1, 650)],
    "streets": [
        ("arc-evaluator/TeamVision93/images", 10, 200),
        ("pedestrian-detection-in-hazy-weather/dataset/inria_person/PICTURES_LABELS_TRAIN/PICTURES", 1, 200),
        ("pedestrian-detection-in-hazy-weather/dataset/hazy_person/PICTURES_LABELS_TRAIN/PICTURES", 2, 150),
        ("Human-Detection-Dataset-/human detection dataset", 1, 200),
    ],
}
# ImageNet's kinds of car, van, truck and bus, with its parking meter, street sign and traffic light.
_STREET_CLASSES = [407, 436, 468, 479, 511, 555, 569, 581, 609, 627, 654, 656, 675, 704, 717, 734, 751, 757, 779, 817]
_STREET_CLASSES += [864, 867, 874, 919, 920]
_VALIDATION_STEP = 10


def street_scenes(photos: Sequence[Photo], count: int) -> list[Photo]:
    """The `count` photos that an ImageNet classifier finds most like a street."""
    shown = progress(photos, "finding street scenes")
    return sorted(shown, key=lambda photo: imagenet.likeness(photo.read(), _STREET_CLASSES), reverse=True)[:count]


def write_set(photos: Sequence[Photo], folder: Path) -> None:
    """A COCO set of cars, whose images are links."""
    (folder / "images").mkdir(parents=True)
    images, annotations = [], []
    for index, photo in enumerate(photos):
        name = f"images/{index}-{photo.path.name}"
        (folder / name).symlink_to(photo.path.resolve())
        images.append({"id": index, "file_name": name})
        annotations += [
            {"image_id": index, "category_id": 1, "bbox": [x1, y1, x2 - x1, y2 - y1], "iscrowd": is_ignored}
            for is_ignored, boxes in enumerate([photo.boxes, photo.ignored])
            for x1, y1, x2, y2 in boxes.tolist()
        ]
    document = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "car"}]}
    (folder / "labels.json").write_text(json.dumps(document), encoding="utf-8")


def _taught(folder: Path, step: int, count: int, is_allowed: Callable[[Photo], bool]) -> list[Photo]:
    """COCO calls pickups and many vans trucks, so trucks are ignored."""
    scenes = street_scenes([Photo(path, as_boxes([]), as_boxes([])) for path in images_in(folder)[::step]], count)
    photos = filter(is_allowed, progress(scenes, "labelling"))
    return [add_found(photo, teacher.find(photo.read(), "car", akin=["truck"])) for photo in photos]


def main(data: Path, repositories: Path, out: Path) -> None:
    """Write the sets `voc`, `coco` and `streets` under OUT, less any copy of a measuring picture under DATA."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    prepare_process()
    measuring = HeldOut(data)

    def is_allowed(photo: Photo) -> bool:
        return not measuring.holds(photo.read())

    voc = list(filter(is_allowed, progress(voc_2007(data, repositories, "car"), "checking VOC")))
    write_set(voc[::_VALIDATION_STEP], out / "voc" / "valid")
    del voc[::_VALIDATION_STEP]
    write_set(voc, out / "voc" / "train")
    for name, parts in _TAUGHT.items():
        taught = (_taught(repositories / folder, step, count, is_allowed) for folder, step, count in parts)
        write_set([photo for photos in taught for photo in photos], out / name)


if __name__ == "__main__":
    typer.run(main)
