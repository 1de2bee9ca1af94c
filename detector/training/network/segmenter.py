"""Cuts objects out of their photos with Segment Anything (Kirillov et al., 2023)."""

import math
from collections.abc import Sequence
from random import Random

import cv2
import numpy as np
import torch
from transformers import SamModel

from detector.arrays import Bytes, Floats
from detector.training.boxes import areas, intersections, is_whole
from detector.training.network.figures import Figures
from detector.training.network.pasting import trimmed
from detector.training.network.processor import fastest_float
from detector.training.network.teacher import normalised
from detector.training.progress import progress
from detector.training.sources import Photo

SEGMENTER = "facebook/sam-vit-base"
# The model's input has a fixed size, so many objects share one, each in a cell of a grid.
_SIDE = 1024
_FILL = 0.88
_LEAST_HEIGHT = 56
_LEAST_QUALITY = 0.8  # the IoU that the model expects of its mask


def cut_out(photos: Sequence[Photo], count: int, kind: Figures) -> list[Bytes]:
    """Up to `count` objects that stand whole and alone, as RGBA pictures cut to their masks."""
    objects = [(photo, box) for photo in photos for box in _alone(photo, kind.most_aspect)]
    Random(0).shuffle(objects)
    model, cut_outs = SamModel.from_pretrained(SEGMENTER).eval(), list[Bytes]()
    objects, cells = objects[:count], math.prod(kind.grid)
    for first in progress(range(0, len(objects), cells), "cut-outs"):
        cut_outs += _segment(model, objects[first : first + cells], kind.grid)
    return list(filter(kind.is_sound, cut_outs))


def _alone(photo: Photo, most_aspect: float) -> Floats:
    boxes, everyone = photo.boxes, np.vstack([photo.boxes, photo.ignored])
    width, height = (boxes[:, 2:] - boxes[:, :2]).T
    touching = (intersections(boxes[:, None], everyone) > 0.1 * areas(boxes)[:, None]).sum(axis=1)
    chosen = (touching == 1) & (height >= _LEAST_HEIGHT) & (width < most_aspect * height)
    return boxes[chosen & is_whole(boxes, *photo.size)] if chosen.any() else boxes[:0]


def _segment(model: SamModel, objects: Sequence[tuple[Photo, Floats]], grid: tuple[int, int]) -> list[Bytes]:
    columns, (width, height) = grid[0], (_SIDE // count for count in grid)
    sheet, prompts, cells = np.zeros((_SIDE, _SIDE, 3), np.uint8), [], []
    for index, (photo, box) in enumerate(objects):
        left, top = index % columns * width, index // columns * height
        cells.append((slice(top, top + height), slice(left, left + width)))
        sheet[cells[-1]], placed = _centred(photo.read(), box, (width, height))
        prompts.append((placed + np.array([left, top] * 2)).tolist())
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=fastest_float() == torch.bfloat16):
        pixels = normalised(sheet, (_SIDE, _SIDE), cv2.INTER_NEAREST)
        answer = model(pixel_values=pixels, input_boxes=torch.tensor([prompts]), multimask_output=False)
    cut_outs = []
    for cell, logits, quality in zip(cells, answer.pred_masks[0, :, 0], answer.iou_scores[0, :, 0], strict=True):
        mask = np.asarray(cv2.resize(logits.float().numpy(), (_SIDE, _SIDE))[cell] > 0, np.uint8)
        if quality > _LEAST_QUALITY and mask.any():
            cut_outs.append(trimmed(np.dstack([sheet[cell], 255 * mask])))
    return cut_outs


def _centred(pixels: Bytes, box: Floats, size: tuple[int, int]) -> tuple[Bytes, Floats]:
    """A cell of `size` with `box` in its middle, and where the box then lies."""
    cell, sides = np.array(size, np.float32), box[2:] - box[:2]
    zoom = float((_FILL * cell / sides).min())
    resized = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    centred = cv2.getRectSubPix(resized, size, (zoom * (box[:2] + box[2:]) / 2).tolist())
    return np.asarray(centred, np.uint8), np.concatenate([cell - zoom * sides, cell + zoom * sides]) / 2
