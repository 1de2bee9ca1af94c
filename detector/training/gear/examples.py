"""Training examples. Bare heads are rare in the labels, so more are made by moving heads and by painting hair."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from random import Random
from typing import cast

import cv2
import numpy as np
from PIL import Image

from detector.arrays import Bytes, Doubles, Floats
from detector.evaluation.gear import Label, Wearer
from detector.frame import Frame
from detector.gear import CROP_HEIGHT, CROP_WIDTH, Item, upper_body
from detector.training.network.degrade import degrade

UNLABELLED = -1.0
_TALLEST = 192
_HAIR = [(22, 20, 20), (40, 32, 28), (70, 50, 38), (105, 75, 50)]


@dataclass(frozen=True)
class Patch:
    """A person and their surroundings. Boxes are in the patch's pixels."""

    rgb: Bytes
    box: Doubles
    labels: dict[Item, Label]

    def targets(self) -> Floats:
        """1 for not worn."""
        return np.array([not self.labels[item].worn if item in self.labels else UNLABELLED for item in Item], "f4")


def cut_patches(wearers: Sequence[Wearer]) -> list[Patch]:
    patches = []
    for path, people in groupby(wearers, lambda wearer: wearer.photo):
        with Image.open(path) as image:
            rgb = np.asarray(image.convert("RGB"))
        patches += [_cut(rgb, person) for person in people]
    return patches


def _cut(rgb: Bytes, person: Wearer) -> Patch:
    height = person.box[3] - person.box[1]
    left, top, right, bottom = np.maximum(person.box + 0.2 * height * np.array([-1, -1, 1, 0]), 0).astype(int)
    zoom, corner = min(_TALLEST / height, 1), np.array([left, top] * 2)
    pixels = cv2.resize(rgb[top:bottom, left:right], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    labels = {item: Label(label.worn, (label.box - corner) * zoom) for item, label in person.labels.items()}
    return Patch(cast(Bytes, pixels), (person.box - corner) * zoom, labels)


class Examples:
    def __init__(self, patches: Sequence[Patch], seed: int) -> None:
        self._random = Random(seed)
        self._noise = np.random.default_rng(seed)
        self._all = patches
        heads = [patch for patch in patches if Item.HELMET in patch.labels]
        self._heads = {worn: [p for p in heads if p.labels[Item.HELMET].worn == worn] for worn in (True, False)}

    def batch(self, size: int) -> tuple[Bytes, Floats]:
        """Crops (size, 128, 96, 3) and their targets (size, items)."""
        patches = [self._choose() for _ in range(size)]
        return np.stack([self._view(patch) for patch in patches]), np.stack([patch.targets() for patch in patches])

    def _choose(self) -> Patch:
        draw, choice = self._random.random(), self._random.choice
        if draw < 0.16:
            return choice(self._heads[False])
        if draw < 0.36:  # helmets are moved too, so that a seam says nothing
            body = choice(self._heads[self._random.random() < 0.85])
            return self._with_head(body, choice(self._heads[draw > 0.28]))
        return self._with_hair(choice(self._heads[True])) if draw < 0.44 else choice(self._all)

    def _with_head(self, body: Patch, donor: Patch) -> Patch:
        head = donor.labels[Item.HELMET]
        pixels = donor.rgb[_region(head.box, donor.rgb)]
        return _covered(body, pixels[:, :: self._random.choice((1, -1))], head.worn)

    def _with_hair(self, body: Patch) -> Patch:
        """The helmet, and not the face under it, takes the colour and grain of hair."""
        pixels = body.rgb[_region(body.labels[Item.HELMET].box, body.rgb)].astype(np.float32)
        height, width = pixels.shape[:2]
        shell = np.median(pixels[height // 5 : height // 2 + 1, width // 3 : 2 * width // 3 + 1], axis=(0, 1))
        share = np.clip(2 - np.linalg.norm(pixels - shell, axis=2, keepdims=True) / 70, 0, 1)
        grain = cv2.resize(self._noise.normal(1, 0.25, (8, 14)), (width, height))[..., None]
        hair = share * grain * self._random.choice(_HAIR) + (1 - share) * pixels
        return _covered(body, hair.clip(0, 255).astype(np.uint8), worn=False)

    def _view(self, patch: Patch) -> Bytes:
        """As a detector would frame it, and a camera spoil it."""
        random, (width, height) = self._random, patch.box[2:] - patch.box[:2]
        shifts = self._noise.normal(0, [0.09 * width, 0.02 * height, 0.09 * width, 0.1 * height])
        rgb = upper_body(Frame(patch.rgb), patch.box + np.clip(shifts, -0.25 * height, 0.25 * height)).rgb
        if random.random() < 0.35:
            zoom = random.uniform(0.35, 0.8)
            small = cv2.resize(rgb, None, fx=zoom * random.uniform(0.6, 1), fy=zoom, interpolation=cv2.INTER_AREA)
            rgb = cast(Bytes, cv2.resize(small, (CROP_WIDTH, CROP_HEIGHT)))
        rgb = np.ascontiguousarray(rgb[:, :: random.choice((1, -1))])
        return degrade(rgb, random) if random.random() < 0.7 else rgb


def _region(box: Doubles, rgb: Bytes) -> tuple[slice, slice]:
    """The box with a rim, inside the picture."""
    rim = 0.15 * np.tile(box[2:] - box[:2], 2) * [-1, -1, 1, 1]
    left, top, right, bottom = np.clip(box + rim, 0, np.tile(rgb.shape[1::-1], 2) - 1).astype(int)
    return slice(top, bottom + 1), slice(left, right + 1)


def _covered(body: Patch, head: Bytes, worn: bool) -> Patch:
    """`body` with `head` blended in over its own."""
    box, rgb = body.labels[Item.HELMET].box, body.rgb.copy()
    place = rgb[_region(box, rgb)]
    height, width = place.shape[:2]
    radius = np.add.outer(np.linspace(-1, 1, height) ** 4, np.linspace(-1, 1, width) ** 4)[..., None]
    alpha = np.clip(2.5 * (1 - radius), 0, 1)
    place[:] = alpha * cv2.resize(np.ascontiguousarray(head), (width, height)) + (1 - alpha) * place
    return Patch(rgb, body.box, body.labels | {Item.HELMET: Label(worn, box)})
