"""Finds out whether a folder is COCO, VOC or YOLO, and pairs its labels with its photos."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from detector.evaluation.coco import LabelsError, read_text
from detector.training.exports.folder import Folder, Split
from detector.training.exports.formats import Sheet, coco_sheets, voc_sheet, yolo_sheet

_COCO_NAME = re.compile(r"instances_.*|.*\.coco")
_COCO_KEYS = re.compile(r'"images"\s*:\s*\[\s*\{')
_YOLO_LINE = re.compile(r"\s*\d+(\.0*)?([ \t]+[-\d.eE]+){4}")
_CLASS_LISTS = ("classes.txt", "_classes.txt", "labels.txt")


class Entry(NamedTuple):
    image: Path
    sheet: Sheet
    split: Split


class Export(NamedTuple):
    folder: Path
    layout: str
    entries: list[Entry]
    unlabelled: int  # photos that are left out


def read_export(root: Path, faults: list[str]) -> Export:
    """In the first layout that the folder has labels in, since some exports hold the same ones in several."""
    folder, earlier = Folder(root), len(faults)
    for layout, read in _LAYOUTS.items():
        entries = list(read(folder, faults))
        if entries or len(faults) > earlier:
            return Export(root, layout, entries, len(set(folder.images) - {entry.image for entry in entries}))
    raise LabelsError(
        f"{root} holds {len(folder.images)} photos and no labels for them: export it as COCO, YOLO or Pascal VOC"
    )


def _coco(folder: Folder, faults: list[str]) -> Iterator[Entry]:
    files = [file for file in folder.files(".json") if _is_coco(file)]
    # Captions and keypoints lie beside the instances, and repeat their photos.
    with_instances = {file.parent for file in files if file.name.startswith("instances")}
    for file in files:
        if file.name.startswith("instances") or file.parent not in with_instances:
            for sheet in coco_sheets(file, faults):
                for image in _the_photo(folder, folder.named(sheet.image), sheet, faults):
                    yield Entry(image, sheet, folder.split(image, file))


def _is_coco(file: Path) -> bool:
    """A file with a usual name counts even if it is cut short, so that the fault is told."""
    return bool(_COCO_NAME.fullmatch(file.stem) or _COCO_KEYS.search(read_text(file)))


def _voc(folder: Folder, faults: list[str]) -> Iterator[Entry]:
    for file in folder.files(".xml"):
        namesakes = folder.namesakes(file.stem)
        if namesakes or re.search(r"<annotation[\s>]", read_text(file)):
            sheet = voc_sheet(file, faults)
            # The name inside goes stale when files are renamed, so it only settles doubts.
            named = folder.named(sheet.image)
            images = [image for image in namesakes if image in named] or namesakes or named
            for image in _the_photo(folder, images, sheet, faults):
                yield Entry(image, sheet, folder.split(image, None))


def _yolo(folder: Folder, faults: list[str]) -> Iterator[Entry]:
    """A photo without a label file shows no object, unless no photo beside it has one."""
    (names, has_keypoints), labelled = _yolo_classes(folder), set()
    for file in folder.files(".txt"):
        namesakes = folder.namesakes(file.stem)
        if namesakes or _YOLO_LINE.match(read_text(file)):
            sheet = yolo_sheet(file, names, faults, has_keypoints=has_keypoints)
            for image in _the_photo(folder, namesakes, sheet, faults):
                labelled.add(image)
                yield Entry(image, sheet, folder.split(image, None))
    parents = {image.parent for image in labelled}
    for image in folder.images:
        if image not in labelled and image.parent in parents:
            yield Entry(image, Sheet(image, image.name, []), folder.split(image, None))


def _yolo_classes(folder: Folder) -> tuple[dict[int, str], bool]:
    """The classes' names by number, and whether keypoints follow each box."""
    found = {file: classes for file in folder.settings() if (classes := _yaml_classes(file))}
    lists = folder.files(".names", ".labels") + [f for f in folder.files(".txt") if f.name.lower() in _CLASS_LISTS]
    found = found or {file: (dict(enumerate(_lines(file))), False) for file in lists}
    first, *others = found or [folder.root]
    for other in others:
        if found[other] != found[first]:
            raise LabelsError(f"{first} and {other} name different classes: give each export as a folder of its own")
    return found.get(first, ({}, False))


def _yaml_classes(file: Path) -> tuple[dict[int, str], bool] | None:
    try:
        # Every value stays text, or a class named `no` would become False.
        document = yaml.load(read_text(file), yaml.BaseLoader)
    except yaml.YAMLError as error:
        line = f":{mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise LabelsError(f"{file}{line}: faulty YAML: {getattr(error, 'problem', 'it is not text')}") from None
    if not isinstance(document, dict) or "names" not in document:
        return None
    names = document["names"]
    if isinstance(names, list):
        names = {str(index): name for index, name in enumerate(names)}
    if not isinstance(names, dict) or not all(map(str.isdecimal, names)):
        raise LabelsError(f"{file}: `names` must list the classes, or give a name for each number")
    return {int(index): str(name) for index, name in names.items()}, "kpt_shape" in document


def _lines(file: Path) -> list[str]:
    return [line.strip() for line in read_text(file).splitlines() if line.strip()]


def _the_photo(folder: Folder, images: list[Path], sheet: Sheet, faults: list[str]) -> list[Path]:
    """The one of `images` that `sheet` labels, or else none and a fault."""
    images = folder.nearest(images, sheet.file)
    if not images:
        faults.append(f"{sheet.file}: its photo {sheet.image or sheet.file.stem} is not in {folder.root}")
    elif len(images) > 1:
        faults.append(f"{sheet.file}: its photo could be {images[0]} or {images[1]}")
    return images if len(images) == 1 else []


_LAYOUTS: dict[str, Callable[[Folder, list[str]], Iterator[Entry]]] = {"COCO": _coco, "VOC": _voc, "YOLO": _yolo}
