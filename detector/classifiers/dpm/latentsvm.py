"""Models in the XML of OpenCV 2's latent SVM detector. Its weights are raw doubles, so no XML parser takes it."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from detector.arrays import Doubles
from detector.classifiers.dpm.features import FEATURES
from detector.classifiers.dpm.star import Component, Part, Published, Stars

_STORED = FEATURES - 1  # these models have no feature for outside the picture
_WEIGHTS = re.compile(rb"<Weights>(.*?)(?:</Weights>|\Z)", re.DOTALL)


def parse_latentsvm(content: bytes, label: str) -> Published:
    """Raises ValueError with the cause."""
    pieces = _WEIGHTS.split(content)
    try:
        # The comments of the published files are not UTF-8.
        model = ElementTree.fromstring(b"<Weights/>".join(pieces[::2]).removeprefix(b"\xef\xbb\xbf").decode("latin-1"))
    except ElementTree.ParseError as error:
        raise ValueError(f"it is cut short or damaged: {error.msg.partition(':')[0]}") from error
    if _whole(model, "P") != _STORED:
        raise ValueError(f"it has {_whole(model, 'P')} features a cell, not {_STORED}")
    blobs = dict(zip(model.iter("Weights"), pieces[1::2], strict=False))
    components = [_component(each, blobs) for each in _counted(model, "Component", "NumComponents")]
    return Published(label, Stars.of(components), _number(model, "ScoreThreshold"))


def _component(component: Element, blobs: dict[Element, bytes]) -> Component:
    root = _child(component, "RootFilter")
    parts = _counted(_child(component, "PartFilters"), "PartFilter", "NumPartFilters")
    bias = _number(root, "LinearTerm")
    return Component(_weights(root, blobs), [_part(part, blobs) for part in parts], (bias, bias))


def _part(part: Element, blobs: dict[Element, bytes]) -> Part:
    """The file's anchors count from 1, and its costs are of the anchor less the place: the opposite of a move."""
    yy, y, xx, x = (_number(part, f"Penalty/{name}") for name in ("dyy", "dy", "dxx", "dx"))
    return Part(_weights(part, blobs), (_whole(part, "V/Vy") - 1, _whole(part, "V/Vx") - 1), (yy, -y, xx, -x))


def _weights(owner: Element, blobs: dict[Element, bytes]) -> Doubles:
    rows, columns, blob = _whole(owner, "sizeY"), _whole(owner, "sizeX"), blobs.get(_child(owner, "Weights"), b"")
    size = 8 * rows * columns * _STORED
    if min(rows, columns) < 1 or len(blob) < size or blob[size:].strip(b"\t "):
        raise ValueError(
            f"a filter of {columns}x{rows} cells has {len(blob):,} bytes of weights, not {size:,}: "
            "the file is binary, and a text editor or a change of line endings damages it"
        )
    return np.pad(np.frombuffer(blob[:size], "<f8").reshape(rows, columns, _STORED), ((0, 0), (0, 0), (0, 1)))


def _counted(parent: Element, name: str, count_name: str) -> list[Element]:
    children = parent.findall(name)
    if len(children) != _whole(parent, count_name):
        raise ValueError(f"its <{count_name}> is {_whole(parent, count_name)}, but it has {len(children)} <{name}>")
    return children


def _child(parent: Element, path: str) -> Element:
    if (child := parent.find(path)) is None:
        raise ValueError(f"a <{parent.tag}> lacks its <{path}>")
    return child


def _number(parent: Element, path: str) -> float:
    text = _child(parent, path).text or ""
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"a <{path}> holds {text[:20]!r}, which is not a number") from None


def _whole(parent: Element, path: str) -> int:
    if not (number := _number(parent, path)).is_integer():
        raise ValueError(f"a <{path}> holds {number}, which is not a whole number")
    return int(number)
