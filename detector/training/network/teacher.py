"""A large detector that finds the objects which a source leaves unlabelled."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
import torch
from transformers import DetrForObjectDetection

from detector.arrays import Bytes, Floats
from detector.training.network.processor import fastest_float

TEACHER = "facebook/detr-resnet-50"
_PIXELS = 448 * 448
_LEAST_SCORE = 0.2
_AKIN_SCORE = 0.7
_MEAN = torch.tensor([123.7, 116.3, 103.5])
_DEVIATION = torch.tensor([58.4, 57.1, 57.4])


def find(pixels: Bytes, name: str, akin: Sequence[str] = ()) -> Floats:
    """Rows of x1, y1, x2, y2, score for the COCO class `name`. Something `akin` to it scores as a doubtful one."""
    model, (height, width) = _model(), pixels.shape[:2]
    zoom = (_PIXELS / (height * width)) ** 0.5
    size = (32 * round(width * zoom / 32), 32 * round(height * zoom / 32))
    batch = normalised(pixels, size, cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    with torch.no_grad():
        with torch.autocast("cpu", torch.bfloat16, enabled=fastest_float() == torch.bfloat16):
            queries = model.model(pixel_values=batch).last_hidden_state[0]
        odds = model.class_labels_classifier(queries.float()).softmax(-1)
        centres, sizes = model.bbox_predictor(queries.float()).sigmoid().split(2, dim=1)
    odds = odds[:, [model.config.label2id[each] for each in (name, *akin)]]
    scores = torch.maximum(odds[:, :1], odds.sum(1, keepdim=True).clamp(max=_AKIN_SCORE))
    boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], 1).clamp(0, 1) * torch.tensor([width, height] * 2)
    return np.asarray(torch.cat([boxes, scores], 1)[scores[:, 0] >= _LEAST_SCORE].numpy(), np.float32)


def normalised(pixels: Bytes, size: tuple[int, int], interpolation: int) -> torch.Tensor:
    """A batch of one, as networks trained on ImageNet expect it."""
    resized = cv2.resize(pixels, size, interpolation=interpolation)
    return ((torch.from_numpy(resized) - _MEAN) / _DEVIATION)[None].permute(0, 3, 1, 2)


@cache
def _model() -> DetrForObjectDetection:
    return DetrForObjectDetection.from_pretrained(TEACHER).eval().to(memory_format=torch.channels_last)
