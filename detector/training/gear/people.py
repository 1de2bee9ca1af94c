"""The people whom the network learns from, and what each wears."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from detector.arrays import Floats
from detector.evaluation.gear import Label, Wearer, read_wearers
from detector.gear import Item
from detector.training.boxes import areas
from detector.training.corpus import PUBLIC_SETS, Folders
from detector.training.progress import progress
from detector.training.sources import Photo, read_coco, read_yolo
from detector.training.taught import add_bodies, add_found, head_drops
from detector.training.workspace import kept_arrays

_BARE_HEAD_CLASS = 0
_RIDDEN = "bicycle", "motorbike", "horse"


def share_of(photo: Path, shares: int) -> int:
    """Which of so many equal shares a photo is in, by the part of its name that all its copies have."""
    return zlib.crc32(photo.stem.split(".rf.")[0].rsplit("-", 1)[0].encode()) % shares


def site_workers(folders: Folders) -> list[Wearer]:
    return [each for each in read_wearers(folders.data / "site-train") if each.labels]


def hard_hat_workers(folders: Folders, work: Path) -> list[Wearer]:
    """The set labels heads, and says nothing of vests. The bodies are the teacher's."""
    photos, bare = _public("hard-hats", folders), dict[Path, Floats]()
    for images, _ in groupby(sorted(photo.path.parent for photo in photos)):
        bare |= {each.path: each.boxes for each in read_yolo(images, images.with_name("labels"), _BARE_HEAD_CLASS)}
    taught = zip(photos, _found("hard-hats", photos, work), strict=True)
    return [wearer for photo, found in taught for wearer in under_heads(photo, bare[photo.path], found)]


def under_heads(photo: Photo, bare: Floats, found: Floats) -> Iterator[Wearer]:
    """The teacher's people who have one of the photo's heads at their top. Those in `bare` lack a helmet."""
    heads = photo.boxes
    for body in add_bodies(photo, found).boxes:
        theirs = heads[np.isfinite(head_drops(body, heads))]
        if len(theirs):
            head = theirs[areas(theirs).argmax()]  # a smaller one is someone's behind
            label = Label(not (bare == head).all(axis=1).any(), head.astype(float))
            yield Wearer(photo.path, body.astype(float), {Item.HELMET: label})


def passers_by(folders: Folders, work: Path) -> list[Wearer]:
    """Pedestrians, many in hoods and caps. They are taken to wear neither item."""
    photos = _public("caltech", folders)
    for name in "inria", "cctv":
        read = _public(name, folders)
        photos += map(add_found, read, _found(name, read, work))
    return _without_gear(photos)


def everyday_people(folders: Folders) -> list[Wearer]:
    """The people of VOC, less the photos of riders, who may wear helmets."""
    labels = folders.data / "voc-train" / "labels.json"
    riders = {each.path for name in _RIDDEN for each in read_coco(labels, name) if len(each.boxes) or len(each.ignored)}
    return _without_gear([photo for photo in read_coco(labels, "person") if photo.path not in riders])


def _without_gear(photos: Sequence[Photo]) -> list[Wearer]:
    labels = dict.fromkeys(Item, Label(worn=False, box=None))
    return [Wearer(photo.path, box.astype(float), labels) for photo in photos for box in photo.boxes]


def _public(name: str, folders: Folders) -> list[Photo]:
    return next(public for public in PUBLIC_SETS if public.name == name).read(folders)


def _found(name: str, photos: Sequence[Photo], work: Path) -> list[Floats]:
    def ask_teacher() -> dict[str, Floats]:
        from detector.training.network.teacher import find

        return {str(photo.path): find(photo.read(), "person") for photo in progress(photos, "teacher")}

    found = kept_arrays(work / f"{name}-teacher.npz", ask_teacher)
    return [found[str(photo.path)] for photo in photos]
