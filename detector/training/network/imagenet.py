"""An ImageNet classifier, which costs far less than the teacher and knows more kinds of vehicle."""

from collections.abc import Sequence
from functools import cache

import cv2
import torch

from detector.arrays import Bytes
from detector.training.network.model import load_backbone
from detector.training.network.teacher import normalised


@torch.no_grad()
def likeness(pixels: Bytes, classes: Sequence[int]) -> float:
    """The probability that the picture shows one of ImageNet's `classes`."""
    batch = normalised(pixels, (256, 192), cv2.INTER_LINEAR)
    return float(_classifier()(batch)[0].softmax(0)[list(classes)].sum())


@cache
def _classifier() -> torch.nn.Module:
    return load_backbone(pretrained=True).eval().to(memory_format=torch.channels_last)
