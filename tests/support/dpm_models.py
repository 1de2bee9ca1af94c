"""Small deformable part models, the pictures that they find, and the published formats to store them in."""

import io
from functools import cache

import cv2
import numpy as np
from scipy.io import savemat

from detector.classifiers.dpm import Dpm
from detector.classifiers.dpm.star import Component, Part, Published, Stars
from tests.support.dpm_reference import features

ROWS, COLUMNS = 6, 5  # of the badge, in cells


def texture(width, height, seed=0):
    rng = np.random.default_rng(seed)
    layers = [cv2.resize(rng.random((height // n + 2, width // n + 2, 3)), (width, height)) for n in (2, 7, 23)]
    return (85 * sum(layers)).astype(np.uint8)


def scene(boxes, size=(240, 180), seed=0):
    """A badge in each of `boxes` (x, y, height), on a texture."""
    badge = np.full((40 * ROWS, 40 * COLUMNS, 3), 230, np.uint8)
    cv2.rectangle(badge, (10, 10), (190, 230), (20, 20, 90), 20)
    cv2.circle(badge, (80, 80), 40, (200, 30, 30), -1)
    cv2.fillPoly(badge, [np.array([(40, 210), (170, 210), (170, 110)])], (10, 90, 10))
    margin = 400
    picture = cv2.copyMakeBorder(texture(*size, seed), *[margin] * 4, cv2.BORDER_CONSTANT)
    for x, y, height in boxes:
        shape = height * COLUMNS // ROWS, height
        picture[margin + y :, margin + x :][:height, : shape[0]] = cv2.resize(
            badge, shape, interpolation=cv2.INTER_AREA
        )
    return picture[margin:-margin, margin:-margin].copy()


def box_of(x, y, height):
    return [x, y, x + height * COLUMNS / ROWS, y + height]


@cache
def badge_component():
    """Templates of the badge, blind to a cell of even texture. The badge scores 2, and an empty window -3."""
    picture, plain = scene([(40, 40, 8 * ROWS)], (128, 128)), features(texture(128, 128), 4, 1)[2:-2, 2:-2].mean((0, 1))
    coarse, fine = (features(picture, cell, 1)[1 + 40 // cell :, 1 + 40 // cell :] for cell in (8, 4))
    anchors = [(0, 0), (0, 5), (7, 0), (7, 5)]
    templates = [coarse[:ROWS, :COLUMNS], *(fine[y : y + 5, x : x + 5] for y, x in anchors)]
    templates = [each - (each @ plain)[..., None] * plain / (plain @ plain) for each in templates]
    root, *weights = (5 * each / sum(np.square(every).sum() for every in templates) for each in templates)
    parts = [Part(each, anchor, (0.03, 0.0, 0.03, 0.0)) for each, anchor in zip(weights, anchors, strict=True)]
    return Component(root, parts, (-3.0, -3.0))


@cache
def badge_model():
    return Dpm.from_published(Published("badge", Stars.of([badge_component()]), -1.0))


def random_component(rng, rows, columns, part_count=3):
    def part():
        size = rng.integers(1, min(2 * rows, 2 * columns, 7) + 1, 2)
        anchor = (int(rng.integers(2 * length - each + 1)) for length, each in zip((rows, columns), size, strict=True))
        costs = rng.uniform(0.005, 0.03), rng.normal(0, 0.02), rng.uniform(0.005, 0.03), rng.normal(0, 0.02)
        return Part(rng.normal(0, 0.03, (*size, 32)), tuple(anchor), costs)

    biases = rng.normal(), rng.normal()
    return Component(rng.normal(0, 0.03, (rows, columns, 32)), [part() for _ in range(part_count)], biases)


def as_xml(components, threshold=-1.0):
    def tags(**fields):
        texts = {name: text if isinstance(text, bytes) else str(text).encode() for name, text in fields.items()}
        return b"".join(b"\t<%b>%b</%b>\n" % (name.encode(), text, name.encode()) for name, text in texts.items())

    def cells(weights):
        blob = weights[..., :31].astype("<f8").tobytes() + b"\t\t\t"
        return tags(sizeX=weights.shape[1], sizeY=weights.shape[0], Weights=blob)

    def part(weights, anchor, costs):
        penalty = tags(dx=-costs[3], dy=-costs[1], dxx=costs[2], dyy=costs[0])
        fields = cells(weights) + tags(V=tags(Vx=anchor[1] + 1, Vy=anchor[0] + 1), Penalty=penalty)
        return b"<!-- Part filter \xb91 -->" + tags(PartFilter=fields)

    def component(each):
        parts = tags(NumPartFilters=len(each.parts)) + b"".join(part(*one) for one in each.parts)
        return tags(Component=tags(RootFilter=cells(each.root) + tags(LinearTerm=each.biases[1]), PartFilters=parts))

    header = tags(NumComponents=len(components), P=31, ScoreThreshold=threshold)
    return b"<Model>\n" + header + b"".join(map(component, components)) + b"</Model>\n"


def as_mat(component, **changes):
    """A grammar of `component` and its mirror image, which share their blocks."""
    blocks, filters, symbols, rules, stars = [], [], [{"filter": []}], [None], []

    def block(values):
        blocks.append({"w": np.ravel(values, order="F"), "shape": np.shape(np.atleast_2d(values))})
        return {"blocklabel": len(blocks)}

    small, other = component.biases
    star = {"offset": block((small + other) / 20), "loc": block([0, (small - other) / 2, (other - small) / 2])}
    parts, zero = [Part(component.root, (0, 0), (1000, 0, 1000, 0)), *component.parts], block(0.0)
    shared = [(block(weights), block([xx, -x, yy, -y])) for weights, _, (yy, y, xx, x) in parts]
    for flip in 0, 1:
        anchors, right_side = np.empty(len(parts), object), []
        for index, ((weights, (top, left), _), (filter_block, costs)) in enumerate(zip(parts, shared, strict=True)):
            filters.append({**filter_block, "flip": flip})
            symbols += [{"filter": len(filters)}, {"filter": []}]
            rules += [[], {"rhs": len(symbols) - 1, "def": {**costs, "flip": flip}, "offset": zero}]
            right_side.append(len(symbols))
            left = 2 * component.root.shape[1] - left - weights.shape[1] if flip and index else left
            anchors[index] = np.array([left, top, min(index, 1)])
        stars.append({"rhs": right_side, "anchor": anchors, **star})
    rules[0] = stars
    model = {"class": "badge", "type": "M", "sbin": 8, "start": 1, "thresh": -1.0, "blocks": blocks, "rules": rules}
    model |= {"filters": filters, "symbols": symbols, "features": {"dim": 32, "extra_octave": 0, "bias": 10}} | changes
    savemat(file := io.BytesIO(), {"model": {k: v for k, v in model.items() if v is not None}}, do_compression=True)
    return file.getvalue()
