"""Trains the `plant` model: `python -m detector.training.plant DATA REPOSITORIES WORK OUT`.

Every stage keeps its result in WORK, so the same command resumes.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import typer

from detector.arrays import Bytes, Floats
from detector.detections import Detections
from detector.frame import Frame
from detector.measure import Detector
from detector.modelfile import read_model, write_model
from detector.options import SearchOptions
from detector.seam import Classifier
from detector.training import corpus
from detector.training.boxes import areas
from detector.training.corpus import Folders, PublicSet
from detector.training.network import imagenet, teacher
from detector.training.network.figures import Machines
from detector.training.recipe import Recipe
from detector.training.sources import Photo, as_boxes, read_stored, read_yolo
from detector.training.subject import Source, Subject
from detector.training.taught import add_found
from detector.training.validation import calibrated, validate

PLANT = Subject(
    "plant",
    1.3,
    min_height=36,
    distant_share=0.65,
    still_cost=0.0,
    urgent_rise=0.45,
    most_zoom=1.0,
    interval_s=0.5,
    least_still_budget=20_000,
    distant_sizes=(36, 110),
    figures=Machines(),
)
_STEPS = 7000
_VALIDATION_STEP = 12

# ImageNet's crane, fire engine, forklift, garbage truck, half track, harvester, moving van, plow, snowplow, thresher,
# tow truck, tractor and trailer truck.
_PLANT_CLASSES = [517, 555, 561, 569, 586, 595, 675, 730, 803, 856, 864, 866, 867]
_SURE_LIKENESS, _POSSIBLE_LIKENESS = 0.5, 0.1
_LEAST_LEGIBLE = 40  # the longer side of a box that the classifier can judge
_MOST_COVER = 0.5  # a box over more of its photo is often round a whole scene of steelwork
_SURE, _DOUBTFUL, _NOTHING = 1.0, 0.5, 0.0  # scores for `add_found`


def _excavators(folders: Folders) -> list[Photo]:
    root = folders.repositories / "Construction-Machines-Images-Dataset/excavator-dataset-223img-yolo"
    return read_yolo(root, root, 0)


def _machines(folders: Folders) -> list[Photo]:
    root = folders.repositories / "Construction_Vehicle_Dataset/cons_vehcl_dataset"
    photos = read_yolo(root / "jpgimages", root / "Annotations_yolo", 0, 1, 2)
    return [photo for photo in photos if photo.path.stem != "431"]


def _forklifts(folders: Folders) -> list[Photo]:
    """Those in `train` are flipped and turned."""
    root = folders.repositories / "yolov5_forklift/data/forklift_data"
    return [photo for photo in read_yolo(root / "images", root / "labels", 0) if photo.path.parent.name != "train"]


def _open_images(folders: Folders) -> list[Photo]:
    """Its trucks include pickups and vans, so those that the classifier doubts are ignored, as ambulances are."""
    root, photos = folders.repositories / "Vehicle-Type-Detection/VehiclesDetectionDataset", []
    for photo, ambulances in zip(corpus.roboflow(root, 4), corpus.roboflow(root, 0), strict=True):
        trucks, ignored = (np.array([4 / 3, 1] * 2, np.float32) * each.boxes for each in (photo, ambulances))
        sure = np.array([_box_likeness(_widened(photo.path), box) >= _SURE_LIKENESS for box in trucks], bool)
        photos.append(Photo(photo.path, trucks[sure], np.vstack([trucks[~sure], ignored]), decode=_widened))
    return photos


def _widened(path: Path) -> Bytes:
    """This copy of Open Images has squeezed its photos into squares."""
    return np.asarray(cv2.resize(read_stored(path), None, fx=4 / 3, fy=1), np.uint8)


def _unlabelled(read: Callable[[Folders], list[Photo]]) -> Callable[[Folders], list[Photo]]:
    return lambda folders: [Photo(photo.path, as_boxes([]), as_boxes([])) for photo in read(folders)]


def _voc(folders: Folders) -> list[Photo]:
    return corpus.voc_2007(folders.data, folders.repositories, "car")


_LABELLED = (
    PublicSet("machines", _machines, 38, 14, cut_outs=240),
    PublicSet("excavators", _excavators, 14, 5, cut_outs=90),
    PublicSet("forklifts", _forklifts, 6, 1, cut_outs=30),
    PublicSet("open-images", _open_images, 14, 14, cut_outs=30),
)
# With each, how many of its photos go to the teacher. `every` thins only the others.
_SEARCHED = (
    (PublicSet("hard-hats", _unlabelled(corpus.hard_hats), 16, 45, add_found, every=3), 300),
    (PublicSet("site", _unlabelled(corpus.labelled_set("site-train")), 6, 12, add_found), 90),
    (PublicSet("coco", _unlabelled(corpus.coco), 6, 10, add_found, every=4, cut_outs=30), 90),
    (PublicSet("voc", _unlabelled(_voc), 2, 20, add_found, every=3), 60),
)


def _likeness(pixels: Bytes) -> Floats:
    return np.array(imagenet.likeness(pixels, _PLANT_CLASSES), np.float32)


def _box_likeness(pixels: Bytes, box: Floats) -> float:
    margin = 0.1 * (box[2:] - box[:2]) + 1
    (left, top), (right, bottom) = np.maximum(box[:2] - margin, 0).astype(int), (box[2:] + margin).astype(int)
    return float(_likeness(pixels[top:bottom, left:right]))


def find_plant(pixels: Bytes) -> Floats:
    """Rows of box and score. The teacher calls machines trucks, trains or boats, and pickups trucks too.

    So the classifier has the last word on each of its boxes.
    """
    found = teacher.find(pixels, "truck", akin=["train", "boat", "bus"])
    for row in found:
        is_legible = (row[2:4] - row[:2]).max() >= _LEAST_LEGIBLE
        likeness = _box_likeness(pixels, row[:4]) if is_legible else _POSSIBLE_LIKENESS
        is_scene = areas(row[:4]) > _MOST_COVER * pixels[..., 0].size
        is_sure = likeness >= _SURE_LIKENESS and row[4] >= _DOUBTFUL and not is_scene
        row[4] = _SURE if is_sure else _DOUBTFUL if likeness >= _POSSIBLE_LIKENESS else _NOTHING
    return found


def _searched(recipe: Recipe, public: PublicSet, count: int) -> list[Photo]:
    """The `count` photos most like plant with the teacher's labels, and of the clearly empty ones every so many."""
    photos = public.read(recipe.folders)
    likeness = np.array(recipe.for_each(photos, f"{public.name}-likeness", _likeness))
    order = np.argsort(-likeness, kind="stable")
    likeliest = [photos[index] for index in order[:count]]
    empty = [photos[index] for index in sorted(order[count:]) if likeness[index] < _POSSIBLE_LIKENESS]
    taught = recipe.taught(public, recipe.allowed(likeliest, public.name))
    # Where the teacher found nothing that looks like plant, it may well have missed some.
    taught = [replace(photo, complete=len(photo.boxes) > 0) for photo in taught]
    return taught + recipe.allowed(empty[:: public.every], public.name)


def _split(recipe: Recipe) -> tuple[list[Source], list[Photo]]:
    """The sources to learn from, and the hand-labelled photos that are kept from them for validation."""
    sets = [(public, recipe.photos(public)) for public in _LABELLED]
    validation = [photo for _, photos in sets for photo in photos[::_VALIDATION_STEP]]
    for _, photos in sets:
        del photos[::_VALIDATION_STEP]
    sets += [(public, _searched(recipe, public, count)) for public, count in _SEARCHED]
    return [recipe.source(public, photos) for public, photos in sets], validation


def _search(classifier: Classifier, photos: Iterable[Bytes]) -> Iterator[Detections]:
    detector, rng = Detector(classifier, SearchOptions(), False), np.random.default_rng(0)
    for frame in map(Frame, photos):
        yield detector.measure(frame, rng).likelihood.detections(PLANT.label, frame)


def main(data: Path, repositories: Path, work: Path, out: Path, start: Path | None = None, steps: int = _STEPS) -> None:
    """Train on the sets under DATA and the checkouts under REPOSITORIES, and write the model file OUT.

    With --start, training goes on from the networks of that model file.
    """
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    trained = read_model(start).arrays if start else None
    recipe = Recipe(PLANT, find_plant, Folders(data.resolve(), repositories.resolve()), work)
    sources, validation = _split(recipe)
    model = recipe.train(sources, steps, trained)
    write_model(out, calibrated(model, validate(model, validation, _search)))


if __name__ == "__main__":
    typer.run(main)
