"""OpenCV's two XML layouts for a Haar cascade: `opencv_traincascade`'s, and the older `opencv-haar-classifier`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np

from detector.classifiers.haar.cascade import RECTS, Cascade
from detector.modelfile import ModelError, first_bytes

MAX_BYTES = 32 << 20

# Published cascades have rules of dashes in their comments, which OpenCV reads and XML forbids.
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_ROUNDING = 1e-5  # OpenCV lowers each stage's threshold by this

T = TypeVar("T")


class _Feature(NamedTuple):
    rects: list[list[int]]
    weights: list[float]
    tilted: bool


class _Node(NamedTuple):
    feature: _Feature
    threshold: float
    children: tuple[int, ...]
    leaves: tuple[float, ...]


_Tree = list[_Node]


def read_cascade(path: Path) -> Cascade:
    text = first_bytes(path, MAX_BYTES + 1)
    try:
        if len(text) > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES >> 20} MiB")
        return _cascade(fromstring(_COMMENT.sub(b"", text).lstrip()))
    except (ParseError, LookupError) as error:  # the second is for an encoding that Python does not know
        raise ModelError(f"{path} is damaged or is not XML: {str(error).partition(': line')[0]}") from error
    except (ValueError, OverflowError) as error:
        raise ModelError(f"cannot use the cascade {path}: {error}") from error


def _cascade(root: Element) -> Cascade:
    body = root.find("*[stages]")
    if body is None:
        raise ValueError("it has no <stages>, so it is not an OpenCV cascade")
    stages = _child(body, "stages")
    if body.find("size") is not None:
        trees = [[list(map(_old_node, tree)) for tree in _child(stage, "trees")] for stage in stages]
        return _flatten(_numbers(body, "size", int, 2), trees, [_number(stage, "stage_threshold") for stage in stages])
    if (kind := (_child(body, "featureType").text or "").strip(' \t\n"')) != "HAAR":
        raise ValueError(f"its features are {kind[:16]!r}, and only HAAR cascades are supported")
    features = list(map(_feature, _child(body, "features")))
    trees = [[_tree(tree, features) for tree in _child(stage, "weakClassifiers")] for stage in stages]
    window = _numbers(body, "width", int, 1) + _numbers(body, "height", int, 1)
    return _flatten(window, trees, [_number(stage, "stageThreshold") for stage in stages])


def _flatten(window: list[int], stages: list[list[_Tree]], thresholds: list[float]) -> Cascade:
    nodes = [node for stage in stages for tree in stage for node in tree]
    return Cascade.from_arrays(
        {
            "window": window,
            "rects": [node.feature.rects for node in nodes],
            "weights": [node.feature.weights for node in nodes],
            "tilted": [node.feature.tilted for node in nodes],
            "thresholds": [node.threshold for node in nodes],
            "places": [place for stage in stages for tree in stage for place in range(len(tree))],
            "children": [node.children for node in nodes],
            "leaves": [node.leaves for node in nodes],
            "ends": np.cumsum([sum(map(len, stage)) for stage in stages]),
            "floors": np.subtract(thresholds, _ROUNDING),
        }
    )


def _feature(element: Element) -> _Feature:
    rects = [(rect.text or "").split() for rect in _child(element, "rects")]
    if not 1 <= len(rects) <= RECTS or any(len(rect) != 5 for rect in rects):
        raise ValueError(f"a feature must have 1 to {RECTS} rectangles, each of 5 numbers")
    rects += [["0"] * 5] * (RECTS - len(rects))
    tilted = element.find("tilted") is not None and _number(element, "tilted") != 0
    weights = _convert([rect[4] for rect in rects], float, "rects")
    return _Feature([_convert(rect[:4], int, "rects") for rect in rects], weights, tilted)


def _tree(element: Element, features: list[_Feature]) -> _Tree:
    """A node is: left, right, feature, threshold. A child above 0 is a node; any other, negated, is a leaf."""
    numbers = _numbers(element, "internalNodes", float)
    if not numbers or len(numbers) % 4:
        raise ValueError("expected <internalNodes> to hold 4 numbers a node")
    leaves, tree = _numbers(element, "leafValues", float, len(numbers) // 4 + 1), []
    for start in range(0, len(numbers), 4):
        *children, feature = map(int, numbers[start : start + 3])
        if not 0 <= feature < len(features) or min(children) <= -len(leaves):
            raise ValueError("a node names a feature or a leaf that is not in the file")
        values = tuple(0.0 if child > 0 else leaves[-child] for child in children)
        tree.append(_Node(features[feature], numbers[start + 3], tuple(max(child, 0) for child in children), values))
    return tree


def _old_node(element: Element) -> _Node:
    (left, left_leaf), (right, right_leaf) = _old_child(element, "left"), _old_child(element, "right")
    feature, threshold = _feature(_child(element, "feature")), _number(element, "threshold")
    return _Node(feature, threshold, (left, right), (left_leaf, right_leaf))


def _old_child(element: Element, side: str) -> tuple[int, float]:
    if element.find(f"{side}_node") is None:
        return 0, _number(element, f"{side}_val")
    return _numbers(element, f"{side}_node", int, 1)[0], 0.0


def _child(parent: Element, tag: str) -> Element:
    child = parent.find(tag)
    if child is None:
        raise ValueError(f"a <{tag}> is missing")
    return child


def _number(parent: Element, tag: str) -> float:
    return _numbers(parent, tag, float, 1)[0]


def _numbers(parent: Element, tag: str, kind: Callable[[str], T], count: int | None = None) -> list[T]:
    words = (_child(parent, tag).text or "").split()
    if count not in (None, len(words)):
        raise ValueError(f"a <{tag}> holds {len(words)} numbers, and should hold {count}")
    return _convert(words, kind, tag)


def _convert(words: list[str], kind: Callable[[str], T], tag: str) -> list[T]:
    try:
        return list(map(kind, words))
    except ValueError:
        raise ValueError(f"a <{tag}> holds a faulty number: {' '.join(words)[:60]!r}") from None
