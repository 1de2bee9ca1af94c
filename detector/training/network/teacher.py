"""A large detector that finds the people whom a source leaves unlabelled."""

import json
from collections.abc import Sequence
from pathlib import Path

import cv2
import torch
from transformers import DetrForObjectDetection

from detector.arrays import Bytes
from detector.training.sources import Photo

TEACHER = "facebook/detr-resnet-50"
_PERSON = 1
_PIXELS = 448 * 448
_LEAST_SCORE = 0.2
_MEAN = torch.tensor([123.7, 116.3, 103.5])
_DEVIATION = torch.tensor([58.4, 57.1, 57.4])


def label(photos: Sequence[Photo], out: Path) -> None:
    """Write to `out`, for each photo in order, the teacher's people as rows of x1, y1, x2, y2, score."""
    model = DetrForObjectDetection.from_pretrained(TEACHER).eval().to(memory_format=torch.channels_last)
    people = [_people(model, photo.read()) for photo in photos]
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(json.dumps(people), encoding="utf-8")


def _people(model: DetrForObjectDetection, pixels: Bytes) -> list[list[float]]:
    height, width = pixels.shape[:2]
    zoom = (_PIXELS / (height * width)) ** 0.5
    size = (32 * round(width * zoom / 32), 32 * round(height * zoom / 32))
    resized = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    batch = ((torch.from_numpy(resized) - _MEAN) / _DEVIATION)[None].permute(0, 3, 1, 2)
    with torch.no_grad():
        with torch.autocast("cpu", torch.bfloat16):
            queries = model.model(pixel_values=batch).last_hidden_state[0]
        scores = model.class_labels_classifier(queries.float()).softmax(-1)[:, _PERSON, None]
        centres, sizes = model.bbox_predictor(queries.float()).sigmoid().split(2, dim=1)
    boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], 1).clamp(0, 1) * torch.tensor([width, height] * 2)
    rows: list[list[float]] = torch.cat([boxes, scores], 1)[scores[:, 0] >= _LEAST_SCORE].tolist()
    return rows
