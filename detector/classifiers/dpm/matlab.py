"""Models of voc-release5 (Girshick, Felzenszwalb and McAllester): grammars in MATLAB files, of which we read stars."""

import io
import warnings
from typing import Any

import numpy as np

from detector.arrays import Doubles
from detector.classifiers.dpm.features import BINS, FEATURES, ORIENTATIONS
from detector.classifiers.dpm.pyramid import CELL_PX
from detector.classifiers.dpm.star import Component, Part, Published, Stars

Struct = Any  # scipy's object for a MATLAB structure

_LABELS = {"inriaperson": "person"}
# Where each feature goes when a picture is mirrored.
_MIRRORED = [
    *((BINS // 2 - np.arange(BINS)) % BINS),
    *(BINS + -np.arange(BINS // 2) % (BINS // 2)),
    *(ORIENTATIONS + np.array([2, 3, 0, 1, 4])),
]


def parse_mat(content: bytes) -> Published:
    """Raises ValueError with the cause."""
    model = _load(content)
    if not hasattr(model, "rules"):
        raise ValueError("it holds no grammar named `model`, as the files of voc-release5 do")
    if not hasattr(model, "features"):
        raise ValueError("its model is older than voc-release5")
    try:
        return _published(model)
    except (AttributeError, IndexError, TypeError, OverflowError) as error:
        raise ValueError(f"its model is incomplete: {error}") from error


def _load(content: bytes) -> Struct:
    from scipy.io import loadmat

    if content.startswith(b"MATLAB 7.3"):
        raise ValueError("it is in MATLAB's format 7.3: save it again with -v7")
    try:
        with warnings.catch_warnings(action="error"):
            variables = loadmat(io.BytesIO(content), variable_names=["model"], squeeze_me=True, struct_as_record=False)
    except Exception as error:  # scipy's reader and zlib have many errors of their own
        raise ValueError("it is damaged, or is not a MATLAB file") from error
    return variables.get("model")


def _published(model: Struct) -> Published:
    if model.type != "M":
        raise ValueError("its grammar is not a mixture of star models")
    if model.sbin != CELL_PX or model.features.dim != FEATURES:
        raise ValueError(f"it does not use {FEATURES} features on cells of {CELL_PX} px")
    rules = np.atleast_1d(_entry(model.rules, model.start))
    regressions = np.atleast_1d(getattr(model, "bboxpred", [None] * len(rules)))
    if len(regressions) != len(rules):
        raise ValueError("it does not have a box regression for each component")
    components = [_component(model, *each) for each in zip(rules, regressions, strict=True)]
    # The first bias is for the first octave that a root can be on.
    stars = Stars.of(components, small_px=CELL_PX if model.features.extra_octave else 2 * CELL_PX)
    label = str(getattr(model, "class"))
    return Published(_LABELS.get(label, label), stars, float(model.thresh))


def _component(model: Struct, rule: Struct, regression: Struct) -> Component:
    placings = [_entry(model.rules, symbol) for symbol in np.atleast_1d(rule.rhs)]
    anchors = np.array(rule.anchor.tolist(), int).reshape(-1, 3)
    if anchors[:, 2].tolist() != [0] + [1] * (len(placings) - 1):
        raise ValueError("its components are not each a root with parts at twice the resolution")
    root, *parts = (_part(model, *each) for each in zip(placings, anchors, strict=True))
    offset = sum(_block(model, each.offset).item() for each in (rule, *placings)) * model.features.bias
    _, small, other = offset + _block(model, rule.loc).ravel()
    edges = (
        None if regression is None else np.array([regression.x1, regression.y1, regression.x2, regression.y2], float)
    )
    return Component(root.weights, parts, (small, other), edges)


def _part(model: Struct, placing: Struct, anchor: Doubles) -> Part:
    """The file's costs are of the anchor less the place: the opposite of a move."""
    entry = _entry(model.filters, _entry(model.symbols, placing.rhs).filter)
    weights, deformation = _block(model, entry), getattr(placing, "def")
    xx, x, yy, y = _block(model, deformation).ravel()
    weights = weights[:, ::-1, _MIRRORED] if entry.flip else weights
    return Part(weights, (int(anchor[1]), int(anchor[0])), (yy, -y, xx, x if deformation.flip else -x))


def _block(model: Struct, owner: Struct) -> Doubles:
    block = _entry(model.blocks, owner.blocklabel)
    return np.asarray(block.w, float).reshape(block.shape.astype(int), order="F")


def _entry(array: Any, number: int) -> Struct:
    """MATLAB counts from 1, and scipy unwraps an array of one."""
    return np.atleast_1d(array)[int(number) - 1]
