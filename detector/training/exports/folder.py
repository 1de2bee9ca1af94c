"""The files of an exported folder: which photo a label means, and which split it is in."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Literal
from urllib.parse import unquote

from detector.evaluation.coco import LabelsError, read_text

Split = Literal["train", "validation", "test"]

IMAGE_SUFFIXES = {".avif", ".bmp", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp"}
# VOC keeps masks under the names of their photos.
_SKIPPED = re.compile(r"\..*|__MACOSX|Segmentation(Class|Object)?|Layout")
_SPLITS: dict[Split, str] = {"train": "train|training|trainval", "validation": "val|valid|validation", "test": "test"}


class Folder:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            advice = "unpack it first" if root.suffix.lower() == ".zip" else "give the folder that holds the export"
            raise LabelsError(f"{root} is not a folder: {advice}" if root.exists() else f"{root}: no such folder")
        self.root, self._files = root, sorted(_walk(root, set()))
        self.images = [file for file in self._files if file.suffix.lower() in IMAGE_SUFFIXES]
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for image in self.images:
            self._by_stem[folded(image.stem)].append(image)

    def files(self, *suffixes: str) -> list[Path]:
        return [file for file in self._files if file.suffix.lower() in suffixes]

    def settings(self) -> list[Path]:
        """Its YAML files, or those beside it if it is one split of an export."""
        above = sorted(self.root.resolve().parent.glob("*.yaml")) if _split_named(self.root.resolve().name) else []
        return self.files(".yaml", ".yml") or above

    def namesakes(self, stem: str) -> list[Path]:
        """The photos that have this name, with any suffix."""
        return self._by_stem.get(folded(stem), [])

    def named(self, written: str) -> list[Path]:
        """The photos that best match the end of a path or address, which may come from another machine."""
        for text in written, unquote(written):
            path = PureWindowsPath(text)
            if namesakes := self.namesakes(path.stem):
                wanted = [folded(part) for part in reversed(path.parts)]
                shared = [_common(wanted, [folded(part) for part in reversed(each.parts)]) for each in namesakes]
                return [each for each, count in zip(namesakes, shared, strict=True) if count == max(shared)]
        return []

    def nearest(self, images: list[Path], labels: Path) -> list[Path]:
        """Those of `images` most likely meant by the file `labels`: near it, or in folders that its path mentions."""
        words = set(_words(str(labels.relative_to(self.root))))

        def closeness(image: Path) -> tuple[int, int, int]:
            own = set(_words(str(image.relative_to(self.root).parent)))
            return _common(list(image.parent.parts), list(labels.parent.parts)), len(own & words), -len(own - words)

        best = max(map(closeness, images), default=None)
        return [image for image in images if closeness(image) == best]

    def split(self, image: Path, shared_labels: Path | None) -> Split:
        """By a file that labels many photos, else by the photo's folders, else by a list such as val.txt."""
        names = _words(shared_labels.stem) if shared_labels else []
        names += reversed((self.root.resolve().name, *image.relative_to(self.root).parent.parts))
        named = (_split_named(re.sub(r"obj_(.*)_data", r"\1", name)) for name in names)
        return next(filter(None, named), self._listed.get(folded(image.stem), "train"))

    @cached_property
    def _listed(self) -> dict[str, Split]:
        lists = [(file, _split_named(file.stem.removeprefix("autosplit_"))) for file in self.files(".txt")]
        return {
            folded(stem): split
            for file, split in lists
            if split and split != "train"
            for line in read_text(file).splitlines()
            for stem in (PureWindowsPath(line.strip()).stem, PureWindowsPath(line.strip()).name)
        }


def folded(name: str) -> str:
    """Windows ignores case, macOS spells accents its own way, and a pasted name may hold a no-break space."""
    return unicodedata.normalize("NFKC", name).casefold()


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Links are followed, though never back into a folder above."""
    for entry in os.scandir(folder):
        path = folder / entry.name
        if _SKIPPED.fullmatch(entry.name):
            continue
        if not entry.is_dir():
            yield path
        elif path.resolve() not in (above := seen | {folder.resolve()}):
            yield from _walk(path, above)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", folded(text))


def _common(first: list[str], second: list[str]) -> int:
    """How many items the lists start with in common."""
    pairs = list(zip(first, second, strict=False))
    return next((index for index, (one, other) in enumerate(pairs) if one != other), len(pairs))


def _split_named(name: str) -> Split | None:
    return next((split for split, words in _SPLITS.items() if re.fullmatch(rf"({words})\d*", folded(name))), None)
