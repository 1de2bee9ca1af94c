"""Training examples: people as a detector would frame them and a camera would spoil them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from random import Random
from typing import cast

import cv2
import numpy as np

from detector.arrays import Bytes, Doubles, Floats
from detector.evaluation.gear import Label, Wearer
from detector.frame import Frame
from detector.gear import Item, upper_body
from detector.training.network.degrade import degrade
from detector.training.network.held_out import HeldOut
from detector.training.progress import progress
from detector.training.sources import read_stored

UNLABELLED = -1.0
_SHORTEST, _TALLEST, _WIDEST = 44, 176, 256  # a person's box, in pixels
_MOVED_SHARE = 0.12


@dataclass(frozen=True)
class Patch:
    """A person and their surroundings, compressed so that all fit in memory. Boxes are in the patch's pixels."""

    jpeg: Bytes
    person: Wearer

    def read(self) -> Bytes:
        return cast(Bytes, cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR_RGB))

    @property
    def height(self) -> float:
        return float(self.person.box[3] - self.person.box[1])

    def targets(self) -> Floats:
        """1 for not worn."""
        labels = self.person.labels
        return np.array([not labels[item].worn if item in labels else UNLABELLED for item in Item], "f4")


def cut_patches(wearers: Sequence[Wearer], measuring: HeldOut) -> list[Patch]:
    """Leaves out whoever is too small, and any photo that a measuring set also has."""
    tall = (each for each in wearers if each.box[3] - each.box[1] >= _SHORTEST)
    photos, patches = [list(people) for _, people in groupby(tall, lambda wearer: wearer.photo)], list[Patch]()
    for people in progress(photos, "cutting"):
        rgb = read_stored(people[0].photo)
        if not measuring.holds(rgb):
            patches += [_cut(rgb, person) for person in people]
    return patches


def _cut(rgb: Bytes, person: Wearer) -> Patch:
    width, height = person.box[2:] - person.box[:2]
    left, top, right, bottom = np.maximum(person.box + 0.2 * height * np.array([-1, -1, 1, 0]), 0).astype(int)
    zoom, corner = min(_TALLEST / height, _WIDEST / width, 1), np.array([left, top] * 2)
    bgr = cv2.cvtColor(shrunk(rgb[top:bottom, left:right], zoom), cv2.COLOR_RGB2BGR)
    labels = {
        item: label if label.box is None else Label(label.worn, (label.box - corner) * zoom)
        for item, label in person.labels.items()
    }
    jpeg = cast(Bytes, cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 93])[1])
    return Patch(jpeg, replace(person, box=(person.box - corner) * zoom, labels=labels))


def shrunk(rgb: Bytes, zoom: float) -> Bytes:
    return cast(Bytes, cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))


class Examples:
    """Draws from groups of patches, each with its share of a batch."""

    def __init__(self, groups: Sequence[tuple[Sequence[Patch], float]], seed: int) -> None:
        self._random = Random(seed)
        self._noise = np.random.default_rng(seed)
        self._groups, self._shares = [group for group, _ in groups], [share for _, share in groups]
        heads = [(patch, head) for group in self._groups for patch in group if (head := _boxed_head(patch))]
        self._donors = {worn: [patch for patch, head in heads if head.worn == worn] for worn in (True, False)}

    def batch(self, size: int) -> tuple[Bytes, Floats]:
        """Crops (size, 128, 96, 3) and their targets (size, items)."""
        groups = self._random.choices(self._groups, self._shares, k=size)
        crops, targets = zip(*(self._example(self._random.choice(group)) for group in groups), strict=True)
        return np.stack(crops), np.stack(targets)

    def _example(self, patch: Patch) -> tuple[Bytes, Floats]:
        """Some get another's head, so that work clothes do not imply a helmet. A seam says nothing of which."""
        rgb, targets, random = patch.read(), patch.targets(), self._random
        if (head := _boxed_head(patch)) and random.random() < _MOVED_SHARE:
            worn = random.random() < 0.4
            donor = random.choice(self._donors[worn])
            _cover(_around(head, rgb), _around(donor.person.labels[Item.HELMET], donor.read()))
            targets[list(Item).index(Item.HELMET)] = not worn
        return self._view(rgb, patch.person.box), targets

    def _view(self, rgb: Bytes, box: Doubles) -> Bytes:
        random, (width, height) = self._random, box[2:] - box[:2]
        shifts = self._noise.normal(0, [0.08 * width, 0.015 * height, 0.08 * width, 0.1 * height])
        zoom = min(random.uniform(_SHORTEST, 110) / height, 1) if random.random() < 0.45 else 1
        rgb = degrade(shrunk(rgb, zoom), random) if random.random() < 0.6 else shrunk(rgb, zoom)
        crop = upper_body(Frame(rgb), (box + np.clip(shifts, -0.25 * height, 0.25 * height)) * zoom).rgb
        return cast(Bytes, cv2.flip(crop, 1)) if random.random() < 0.5 else crop


def _boxed_head(patch: Patch) -> Label | None:
    head = patch.person.labels.get(Item.HELMET)
    return head if head and head.box is not None else None


def _around(head: Label, rgb: Bytes) -> Bytes:
    """A view of the head with a rim, inside the picture."""
    assert head.box is not None
    rim = 0.15 * np.tile(head.box[2:] - head.box[:2], 2) * [-1, -1, 1, 1]
    left, top, right, bottom = np.clip(head.box + rim, 0, np.tile(rgb.shape[1::-1], 2) - 1).astype(int)
    return rgb[top : bottom + 1, left : right + 1]


def _cover(place: Bytes, head: Bytes) -> None:
    """Blends `head` into `place`."""
    height, width = place.shape[:2]
    radius = np.add.outer(np.linspace(-1, 1, height) ** 4, np.linspace(-1, 1, width) ** 4)[..., None]
    alpha = np.clip(2.5 * (1 - radius), 0, 1)
    place[:] = alpha * cv2.resize(head, (width, height)) + (1 - alpha) * place
