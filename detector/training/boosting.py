"""Real boosting over complete trees on byte features, in the layout that the cascade runs."""

import numpy as np
from numpy.typing import NDArray

from detector.arrays import Bytes, Doubles, Floats, Ints, Mask, kernel
from detector.classifiers.cascade import DEPTH, Template, Trees

_NODES = 2**DEPTH
_BIN = 4  # feature values to a histogram bin
_BINS = 256 // _BIN
_DRAWN = 8_000  # samples that choose a tree's splits, drawn by weight; all of them set its leaves
_FEWEST_FEATURES = 320


def boost(
    template: Template, positives: Bytes, negatives: Bytes, tree_count: int, shrinkage: float, rng: np.random.Generator
) -> Trees:
    """Trees that score `positives` (n, features) above 0 and `negatives` below. They reject nothing early."""
    samples = np.concatenate([positives.T, negatives.T], axis=1, out=_feature_major(positives, negatives))
    is_positive = np.arange(samples.shape[1]) < len(positives)
    signs = np.where(is_positive, 1.0, -1.0)
    balance, margins = np.where(is_positive, 1 / len(positives), 1 / len(negatives)), np.zeros(len(signs))
    features, thresholds = np.zeros((tree_count, _NODES), np.uint16), np.zeros((tree_count, _NODES), np.uint8)
    leaves = np.zeros((tree_count, _NODES), np.float32)
    for tree in range(tree_count):
        # The logistic loss caps the weight of a mislabelled sample, which the exponential one would chase.
        weights = balance / (1 + np.exp(2 * np.minimum(margins, 100)))
        weights /= weights.sum()
        copies = np.diff(np.floor(np.cumsum(weights) * _DRAWN + rng.random()), prepend=0)
        drawn = np.flatnonzero(copies)
        # Every window pays for the first trees, so they choose among more features.
        offered = rng.permutation(len(samples))[: max(len(samples) * 4 // (4 + tree), _FEWEST_FEATURES)]
        _grow(samples, offered, drawn, is_positive[drawn], copies[drawn], features[tree], thresholds[tree])
        reached = _reach(samples, features[tree], thresholds[tree])
        against, support = np.bincount(2 * reached + is_positive, weights, 2 * _NODES).reshape(-1, 2).T + 1e-4
        leaves[tree] = shrinkage / 2 * np.log(support / against)
        margins += signs * leaves[tree][reached]
    return Trees(template, features, thresholds, leaves, np.full(tree_count, -np.inf, np.float32))


def running_sums(trees: Trees, samples: Bytes) -> Floats:
    """(trees, n): the score of each of `samples` (n, features) after each tree."""
    by_feature = np.ascontiguousarray(samples.T)
    nodes = zip(trees.features, trees.thresholds, trees.leaves, strict=True)
    votes = [leaves[_reach(by_feature, features, thresholds)] for features, thresholds, leaves in nodes]
    return np.cumsum(votes, axis=0, dtype=np.float32)


def _feature_major(positives: Bytes, negatives: Bytes) -> Bytes:
    return np.empty((positives.shape[1], len(positives) + len(negatives)), np.uint8)


@kernel
def _grow(
    samples: Bytes,
    offered: Ints,
    drawn: Ints,
    is_positive: Mask,
    weights: Doubles,
    features: NDArray[np.uint16],
    thresholds: Bytes,
) -> None:
    """Fill one tree, a level at a time, with the splits that minimise Z = Σ sqrt(W₊ W₋)."""
    bins = np.empty((len(offered), len(drawn)), np.uint8)
    for f in range(len(offered)):
        row = samples[offered[f]]
        for i in range(len(drawn)):
            bins[f, i] = row[np.uint64(drawn[i])] // _BIN
    nodes, light = np.ones(len(drawn), np.int64), weights.astype(np.float32)
    for depth in range(DEPTH):
        first = 2**depth
        keys = (((nodes - first) * 2 + is_positive) * _BINS).astype(np.uint32)
        best, histogram = np.full(first, np.inf), np.empty(first * 2 * _BINS, np.float32)
        for f in range(len(offered)):
            histogram[:] = 0
            row = bins[f]
            for i in range(len(drawn)):
                histogram[np.uint64(keys[i]) + np.uint64(row[i])] += light[i]
            for node in range(first):
                cost, split = _best_split(histogram[node * 2 * _BINS :])
                if cost < best[node]:
                    best[node], features[first + node] = cost, offered[f]
                    thresholds[first + node] = (split + 1) * _BIN - 1
        for i in range(len(drawn)):
            nodes[i] = 2 * nodes[i] + (samples[features[nodes[i]], drawn[i]] > thresholds[nodes[i]])


@kernel
def _best_split(histogram: Floats) -> tuple[float, int]:
    """`histogram` holds the negatives' bins, then the positives'."""
    against, support = histogram[:_BINS].sum(), histogram[_BINS : 2 * _BINS].sum()
    left_against, left_support, best, split = 0.5, 0.5, np.inf, 0
    for value in range(_BINS - 1):
        left_against += histogram[value]
        left_support += histogram[_BINS + value]
        cost = np.sqrt(left_against * left_support) + np.sqrt(
            (against + 1 - left_against) * (support + 1 - left_support)
        )
        if cost < best:
            best, split = cost, value
    return best, split


@kernel
def _reach(samples: Bytes, features: NDArray[np.uint16], thresholds: Bytes) -> Ints:
    """The leaf that each of `samples` (features, n) reaches in one tree."""
    nodes: Ints = np.ones(samples.shape[1], np.int64)
    for _ in range(DEPTH):
        for i in range(len(nodes)):
            nodes[i] = 2 * nodes[i] + (samples[features[nodes[i]], i] > thresholds[nodes[i]])
    nodes -= _NODES
    return nodes
