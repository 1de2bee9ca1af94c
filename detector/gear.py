"""Whether people wear a helmet and a vest: one look at a person's upper body by a small network."""

import enum
import functools
from pathlib import Path
from typing import Literal, cast

import cv2
import numpy as np
from pydantic import BaseModel

from detector.arrays import Bytes, Doubles
from detector.frame import Frame, Planes
from detector.inference import open_session
from detector.modelfile import ModelError

GEAR_MODEL = Path(__file__).parent / "models" / "gear" / "gear.onnx"
HEADER_KEY = "mspw"
CROP_WIDTH, CROP_HEIGHT = 96, 128
MIN_HEIGHT = 64  # pixels

_MARGIN, _BODY_SHARE = 0.06, 0.8  # of the box's height
_LEAST_COLOUR = 6  # the range of chroma in a crop, below which the camera is in infrared


class Item(enum.StrEnum):
    HELMET = "helmet"
    VEST = "vest"


class Wearing(enum.StrEnum):
    WORN = "worn"
    NOT_WORN = "not_worn"
    UNKNOWN = "unknown"


class Thresholds(BaseModel):
    """On the logit of "not worn". Between the two, the network is unsure."""

    worn_below: float
    not_worn_above: float

    def judge(self, logit: float) -> Wearing:
        if logit > self.not_worn_above:
            return Wearing.NOT_WORN
        return Wearing.WORN if logit < self.worn_below else Wearing.UNKNOWN


class Header(BaseModel):
    format_version: Literal[1]
    thresholds: dict[Item, Thresholds]


class GearNetwork:
    """An ONNX graph from `pixels` (n, 128, 96, 3), RGB bytes, to `logits` (n, items), with a header as metadata."""

    def __init__(self, onnx: bytes) -> None:
        try:
            self._session = open_session(onnx)
            header = Header.model_validate_json(self._session.get_modelmeta().custom_metadata_map[HEADER_KEY])
        except Exception as error:  # onnxruntime's errors have no narrower base
            raise ModelError("the helmet and vest model is damaged, or is from another release") from error
        self.thresholds = header.thresholds

    def look(self, frame: Frame, box: Doubles) -> dict[Item, float]:
        """The logit of "not worn" for each item that can be judged on the person in `box` (x1, y1, x2, y2)."""
        if box[3] - box[1] < MIN_HEIGHT:
            return {}
        crop = upper_body(frame, box)
        logits = self._session.run(None, {"pixels": crop.rgb[None]})[0][0]
        visible = {
            Item.HELMET: box[1] >= 1,  # else the head may be cut off
            Item.VEST: max(np.ptp(crop.planes.u), np.ptp(crop.planes.v)) >= _LEAST_COLOUR,
        }
        return {item: float(logit) for item, logit in zip(Item, logits, strict=True) if visible[item]}

    def judge(self, frame: Frame, box: Doubles) -> dict[Item, Wearing]:
        """A verdict on every item, from one look."""
        judged = {item: self.thresholds[item].judge(logit) for item, logit in self.look(frame, box).items()}
        return dict.fromkeys(Item, Wearing.UNKNOWN) | judged


@functools.cache
def load_gear_network() -> GearNetwork:
    return GearNetwork(GEAR_MODEL.read_bytes())


def upper_body(frame: Frame, box: Doubles) -> Frame:
    """What the network sees of a person, stretched to its input. Only that part of the frame is converted."""
    x1, y1, x2, y2 = box
    margin = _MARGIN * (y2 - y1)
    columns = _chroma_span(x1 - margin, x2 + margin, frame.width)
    rows = _chroma_span(y1 - margin, y1 + _BODY_SHARE * (y2 - y1), frame.height)

    def cut(plane: Bytes, scale: int) -> Bytes:
        part = plane[rows[0] * scale : rows[1] * scale, columns[0] * scale : columns[1] * scale]
        size = CROP_WIDTH * scale // 2, CROP_HEIGHT * scale // 2
        while part.shape[0] > 2 * size[1] and part.shape[1] > 2:
            part = cast(Bytes, cv2.pyrDown(part))
        return cast(Bytes, cv2.resize(part, size, interpolation=cv2.INTER_LINEAR))

    y, u, v = frame.planes
    return Frame(Planes(cut(y, 2), cut(u, 1), cut(v, 1)))


def _chroma_span(start: float, stop: float, length: int) -> tuple[int, int]:
    first = min(max(round(start / 2), 0), (length - 1) // 2)
    return first, max(round(stop / 2), first + 1)
