"""A LogitBoost cascade whose weak learners are linear in the tangent vector of a region's covariance.

Each of the first `HEAD` learners is a layer, run on 16 windows at a time. Few windows outlast those, so each later
layer is 16 learners, run at once on one window. A layer adds to the sum of those before it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from detector.arrays import Doubles, Floats, Ints, kernel
from detector.classifiers.cascade import REJECTED
from detector.classifiers.covariance.integrals import GAINS, REACH, WINDOW_ROWS, Integrals, describe, normalise
from detector.classifiers.covariance.manifold import ENTRY_COUNT, resolvent, tangent_map, unpack
from detector.classifiers.covariance.pyramid import Pyramid
from detector.classifiers.covariance.rows import aligned, get, put
from detector.classifiers.lanes import LANES, Pointer, address, scratch
from detector.seam import Responses

HEAD = 32

_MOST_LEARNERS = 8192
_SHAPES = {"regions": (4,), "means": (ENTRY_COUNT,), "weights": (ENTRY_COUNT,), "biases": ()}
# The rows of a layer, after its regions.
_MEAN, _WEIGHTS, _BIAS = 4, 4 + ENTRY_COUNT, 4 + 2 * ENTRY_COUNT
# A block of windows has two more rows: the sum so far, and each window's place in its batch.
_TOTAL, _PLACE = WINDOW_ROWS, WINDOW_ROWS + 1
_BLOCK_SIZE, _LAYER_SIZE, _MATRIX_SIZE = (_PLACE + 1) * LANES, (_BIAS + 1) * LANES, ENTRY_COUNT * LANES
_BATCH = 1024


@dataclass(frozen=True, eq=False)
class Learners:
    """A learner's vote is `weights` · (its region's tangent vector at its mean) + its bias."""

    regions: Floats  # (learners, 4): left, top, right, bottom, in sizes from the window's centre
    means: Floats  # (learners, 36), packed
    weights: Floats  # (learners, 36)
    biases: Floats  # (learners,)
    floors: Floats  # (layers,): a window whose sum falls below is rejected

    def __post_init__(self) -> None:
        count = self.biases.size
        if not HEAD <= count <= _MOST_LEARNERS or count % LANES:
            raise ValueError(f"expected {HEAD} to {_MOST_LEARNERS} weak learners, a multiple of {LANES}, not {count}")
        shapes = {name: (count, *shape) for name, shape in _SHAPES.items()} | {"floors": layer_ends(count).shape}
        for name, shape in shapes.items():
            if getattr(self, name).shape != shape or not np.isfinite(getattr(self, name)).all():
                raise ValueError(f"expected the array {name!r} to hold finite numbers in the shape {shape}")
        if (np.abs(self.regions) > REACH * 2).any():
            raise ValueError("a weak learner's region lies outside the window")
        if np.linalg.eigvalsh(unpack(self.means)).min() <= 0:
            raise ValueError("a weak learner's mean is not positive definite")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(*(np.asarray(arrays[name], np.float32) for name in (*_SHAPES, "floors")))

    def arrays(self) -> dict[str, Floats]:
        return {name: getattr(self, name) for name in (*_SHAPES, "floors")}

    def respond(self, pyramid: Pyramid, windows: Floats) -> Responses:
        """R is the share of layers passed (equation 2); the raw score is the sum of all votes."""
        response, scores = np.empty((2, len(windows)), np.float32)
        for placed, chosen in pyramid.visit(windows):
            _run(pyramid.integrals, placed, chosen, self._layers, self.floors, response, scores)
        return Responses(response, scores)

    @cached_property
    def _layers(self) -> Floats:
        """(layers, rows, LANES), with the tangent mapping folded into the weights."""
        matrices, offset = tangent_map(unpack(self.means))
        weights: Doubles = np.einsum("kt,kte->ke", self.weights, matrices)
        table = np.column_stack([self.regions, self.means, weights, self.biases + self.weights @ offset])
        layers = aligned(len(self.floors), table.shape[1])
        layers[:HEAD] = table[:HEAD, :, None]
        layers[HEAD:] = table[HEAD:].reshape(-1, LANES, table.shape[1]).transpose(0, 2, 1)
        return layers


def layer_ends(learner_count: int) -> Ints:
    """The index of each layer's last learner."""
    return np.concatenate([np.arange(HEAD), np.arange(HEAD + LANES - 1, learner_count, LANES)])


@kernel
def _run(
    integrals: Integrals, placed: Floats, chosen: Ints, layers: Floats, floors: Floats, response: Floats, scores: Floats
) -> None:
    """Set `response` and `scores` at the `chosen` indices of `placed`."""
    blocks, alone = aligned(_BATCH // LANES, _PLACE + 1), aligned(1, _PLACE + 1)[0]
    sums = address(integrals, 0)
    for start in range(0, len(chosen), _BATCH):
        batch = chosen[start : start + _BATCH]
        alive = _load(sums, placed, batch, blocks)
        for layer in range(HEAD):
            for block in range((alive + LANES - 1) // LANES):
                _vote(sums, address(blocks, block * _BLOCK_SIZE), address(layers, layer * _LAYER_SIZE))
            # The last window takes the lane of each one rejected.
            for i in range(alive - 1, -1, -1):
                if not blocks[i // LANES, _TOTAL, i % LANES] >= floors[layer]:
                    window, alive = batch[int(blocks[i // LANES, _PLACE, i % LANES])], alive - 1
                    response[window], scores[window] = layer / len(layers), REJECTED
                    for row in range(_PLACE + 1):
                        blocks[i // LANES, row, i % LANES] = blocks[alive // LANES, row, alive % LANES]
        for i in range(alive):
            for row in range(_PLACE + 1):
                alone[row].fill(blocks[i // LANES, row, i % LANES])
            window = batch[int(alone[_PLACE, 0])]
            response[window], scores[window] = _finish(sums, alone, layers, floors)


@kernel
def _load(integrals: Pointer, placed: Floats, batch: Ints, blocks: Floats) -> int:
    """Spare lanes repeat the last window, so that they too read within the integrals."""
    for block in range((len(batch) + LANES - 1) // LANES):
        for lane in range(LANES):
            i = min(block * LANES + lane, len(batch) - 1)
            for row in range(GAINS):
                blocks[block, row, lane] = placed[np.uint64(batch[i]), row]
            blocks[block, _TOTAL, lane], blocks[block, _PLACE, lane] = 0, i
        normalise(integrals, address(blocks, block * _BLOCK_SIZE))
    return len(batch)


@kernel
def _finish(integrals: Pointer, window: Floats, layers: Floats, floors: Floats) -> tuple[float, float]:
    """The response and score of a window that has passed the head, and fills every lane."""
    total = float(window[_TOTAL, 0])
    for layer in range(HEAD, len(layers)):
        window[_TOTAL].fill(0)
        _vote(integrals, address(window, 0), address(layers, layer * _LAYER_SIZE))
        total += window[_TOTAL].sum()
        if not total >= floors[layer]:
            return layer / len(layers), REJECTED
    return 1.0, total


@kernel
def _vote(integrals: Pointer, windows: Pointer, layer: Pointer) -> None:
    """Add each lane's learner's vote to the total of that lane's window."""
    covariances, resolvents = scratch(_MATRIX_SIZE, np.float32), scratch(_MATRIX_SIZE, np.float32)
    describe(integrals, windows, layer, covariances)
    resolvent(covariances, address(layer, _MEAN * LANES), resolvents)
    total = get(windows, _TOTAL) + get(layer, _BIAS)
    for n in range(ENTRY_COUNT):
        total += get(resolvents, n) * get(layer, _WEIGHTS + n)
    put(windows, _TOTAL, total)
