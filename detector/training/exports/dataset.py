"""From exported folders to checked photos: some to learn from, and some to validate on."""

import logging
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from detector.evaluation.coco import LabelsError
from detector.training.boxes import sizes
from detector.training.exports.checks import Decode, checked_photo, class_counts, require_classes
from detector.training.exports.layouts import Entry, Export, read_export
from detector.training.network.contract import SMALLEST_ORIGINAL
from detector.training.progress import progress
from detector.training.sources import Photo, count_objects

log = logging.getLogger(__name__)

FEWEST_PHOTOS = 5
_HELD_OUT_SHARE = 0.15
_MOST_HELD_OUT = 300  # photos that show the object


class Part(NamedTuple):
    """The photos of one folder."""

    folder: Path
    layout: str
    training: list[Photo]
    validation: list[Photo]


class Dataset(NamedTuple):
    classes: Sequence[str]
    present: dict[str, int]  # every class of the folders, and its number of objects
    parts: list[Part]
    is_held_out: bool  # whether the validation photos were chosen here, and not by the export

    @property
    def validation(self) -> list[Photo]:
        return [photo for part in self.parts for photo in part.validation]

    def counts(self) -> dict[str, dict[str, int]]:
        splits = {"training": [photo for part in self.parts for photo in part.training], "validation": self.validation}
        return {name: {"photos": len(photos), "objects": count_objects(photos)} for name, photos in splits.items()}


def read_dataset(folders: Sequence[Path], classes: Sequence[str], decode: Decode) -> Dataset:
    """The objects of all `classes`, as one. Raises `LabelsError` with every fault in the folders."""
    faults: list[str] = []
    exports = [read_export(folder, faults) for folder in folders]
    if not faults:
        require_classes(exports, classes)
    exports = _distinct(exports)
    parts = [_checked(export, classes, decode, faults) for export in exports]
    if faults:
        raise LabelsError(*faults)
    for part in parts:
        if part.training and not count_objects(part.training + part.validation):
            log.warning("%s has no %s, so all its photos count as background", part.folder, " or ".join(classes))
    is_split = any(_shown(part.validation) for part in parts) and any(_shown(part.training) for part in parts)
    dataset = Dataset(classes, class_counts(exports), parts if is_split else _hold_out(parts), not is_split)
    _require_enough(dataset)
    return dataset


def _require_enough(dataset: Dataset) -> None:
    learnt = sum(_shown(part.training) for part in dataset.parts)
    if learnt < FEWEST_PHOTOS - 1 or not _shown(dataset.validation):
        raise LabelsError(
            f"training needs at least {FEWEST_PHOTOS} different photos with a {' or '.join(dataset.classes)} of "
            f"{SMALLEST_ORIGINAL} px or more, and these sets have {learnt + _shown(dataset.validation)}"
        )


def _distinct(exports: Sequence[Export]) -> list[Export]:
    """Each photo once, though several files list it, and never in training if one of them keeps it out.

    The test split is left for its owner, unless there is no other.
    """
    entries = [(index, entry) for index, export in enumerate(exports) for entry in export.entries]
    chosen: dict[Path, tuple[int, Entry]] = {}
    for index, entry in sorted(entries, key=lambda pair: pair[1].split == "train"):
        _, first = chosen.setdefault(entry.image.resolve(), (index, entry))
        if first is not entry:
            known = {mark[:3] for mark in first.sheet.marks}
            alike = (first.sheet.size, first.sheet.in_fractions) == (entry.sheet.size, entry.sheet.in_fractions)
            first.sheet.marks.extend(mark for mark in entry.sheet.marks if alike and mark[:3] not in known)
    used = [pair for pair in chosen.values() if pair[1].split != "test"] or list(chosen.values())
    if len(used) < len(chosen):
        log.info("the %d photos of the test split are not used", len(chosen) - len(used))
    return [export._replace(entries=[e for i, e in used if i == index]) for index, export in enumerate(exports)]


def _checked(export: Export, classes: Sequence[str], decode: Decode, faults: list[str]) -> Part:
    if export.unlabelled and not faults:
        log.warning("%s: %d photos have no labels, and are left out", export.folder, export.unlabelled)
    part = Part(export.folder, export.layout, [], [])
    for entry in progress(export.entries, f"checking {export.folder}"):
        if photo := checked_photo(entry, classes, decode, faults):
            (part.validation if entry.split == "validation" else part.training).append(photo)
    return part


def _shown(photos: Sequence[Photo]) -> int:
    """How many of the photos show an object that is large enough to learn."""
    return sum(bool((sizes(photo.boxes) >= SMALLEST_ORIGINAL).any()) for photo in photos)


def _hold_out(parts: Sequence[Part]) -> list[Part]:
    """The same share of the photos with the object and of those without. Copies of one photo stay together."""
    pools = [part.training + part.validation for part in parts]
    shown = {_original(photo) for pool in pools for photo in pool if _shown([photo])}
    empty = {_original(photo) for pool in pools for photo in pool} - shown
    share, random = min(_HELD_OUT_SHARE, _MOST_HELD_OUT / max(len(shown), 1)), Random(0)
    held = set(random.sample(sorted(shown), min(max(round(share * len(shown)), 1), len(shown))))
    held |= set(random.sample(sorted(empty), round(share * len(empty))))
    return [
        part._replace(
            training=[photo for photo in pool if _original(photo) not in held],
            validation=[photo for photo in pool if _original(photo) in held],
        )
        for part, pool in zip(parts, pools, strict=True)
    ]


def _original(photo: Photo) -> tuple[str, str]:
    """Roboflow names its distorted copies ORIGINAL.rf.HASH.jpg."""
    return photo.path.name.split(".rf.")[0], str(photo.path.resolve().parent)
