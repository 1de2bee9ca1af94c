"""Cuts people out of their photos with Segment Anything (Kirillov et al., 2023)."""

from collections.abc import Sequence
from random import Random

import cv2
import numpy as np
import torch
from transformers import SamModel

from detector.arrays import Bytes, Floats
from detector.training.boxes import areas, intersections, is_whole
from detector.training.network.processor import fastest_float
from detector.training.network.teacher import normalised
from detector.training.progress import progress
from detector.training.sources import Photo

SEGMENTER = "facebook/sam-vit-base"
# The model's input has a fixed size, so many people share one, each in a cell of a grid.
_SIDE, _COLUMNS, _ROWS = 1024, 8, 6
_WIDTH, _HEIGHT = _SIDE // _COLUMNS, _SIDE // _ROWS
_FILL = 0.88
_LEAST_HEIGHT = 56
_MOST_ASPECT = 1.1
_LEAST_QUALITY = 0.8  # the IoU that the model expects of its mask


def cut_out(photos: Sequence[Photo], count: int) -> list[Bytes]:
    """Up to `count` people who stand whole and alone, as RGBA pictures cut to their masks."""
    people = [(photo, box) for photo in photos for box in _alone(photo)]
    Random(0).shuffle(people)
    model, cut_outs = SamModel.from_pretrained(SEGMENTER).eval(), list[Bytes]()
    for first in progress(range(0, min(count, len(people)), _COLUMNS * _ROWS), "cut-outs"):
        cut_outs += _segment(model, people[first : min(first + _COLUMNS * _ROWS, count)])
    return cut_outs


def _alone(photo: Photo) -> Floats:
    boxes, everyone = photo.boxes, np.vstack([photo.boxes, photo.ignored])
    width, height = (boxes[:, 2:] - boxes[:, :2]).T
    touching = (intersections(boxes[:, None], everyone) > 0.1 * areas(boxes)[:, None]).sum(axis=1)
    chosen = (touching == 1) & (height >= _LEAST_HEIGHT) & (width < _MOST_ASPECT * height)
    return boxes[chosen & is_whole(boxes, *photo.size)] if chosen.any() else boxes[:0]


def _segment(model: SamModel, people: Sequence[tuple[Photo, Floats]]) -> list[Bytes]:
    sheet, prompts, cells = np.zeros((_SIDE, _SIDE, 3), np.uint8), [], []
    for index, (photo, box) in enumerate(people):
        left, top = index % _COLUMNS * _WIDTH, index // _COLUMNS * _HEIGHT
        cells.append((slice(top, top + _HEIGHT), slice(left, left + _WIDTH)))
        sheet[cells[-1]], placed = _centred(photo.read(), box)
        prompts.append((placed + np.array([left, top] * 2)).tolist())
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=fastest_float() == torch.bfloat16):
        pixels = normalised(sheet, (_SIDE, _SIDE), cv2.INTER_NEAREST)
        answer = model(pixel_values=pixels, input_boxes=torch.tensor([prompts]), multimask_output=False)
    cut_outs = []
    for cell, logits, quality in zip(cells, answer.pred_masks[0, :, 0], answer.iou_scores[0, :, 0], strict=True):
        mask = np.asarray(cv2.resize(logits.float().numpy(), (_SIDE, _SIDE))[cell] > 0, np.uint8)
        left, top, width, height = cv2.boundingRect(mask)
        if quality > _LEAST_QUALITY and width:
            cut_outs.append(np.dstack([sheet[cell], 255 * mask])[top : top + height, left : left + width])
    return [each for each in cut_outs if is_figure(each)]


def is_figure(cut_out: Bytes) -> bool:
    """Whether a mask has the build of a whole person. One that is both wide and solid is a head and shoulders."""
    solidity, aspect = cut_out[..., 3].mean() / 255, cut_out.shape[1] / len(cut_out)
    return bool(solidity > 0.3 and (aspect < 0.5 or solidity < 0.6))


def _centred(pixels: Bytes, box: Floats) -> tuple[Bytes, Floats]:
    """A cell with `box` in its middle, and where the box then lies."""
    cell, sides = np.array([_WIDTH, _HEIGHT], np.float32), box[2:] - box[:2]
    zoom = float((_FILL * cell / sides).min())
    resized = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    centred = cv2.getRectSubPix(resized, (_WIDTH, _HEIGHT), (zoom * (box[:2] + box[2:]) / 2).tolist())
    return np.asarray(centred, np.uint8), np.concatenate([cell - zoom * sides, cell + zoom * sides]) / 2
