"""The colour particle filter that follows objects between detections (Pérez et al., 2002; Chu and Hsu, section III)."""

import math

import numpy as np
from numpy.typing import NDArray

from detector.arrays import Bytes, Doubles, Floats, kernel
from detector.frame import Frame
from tracking.belief import Belief

PARTICLES = 100
_SHARPNESS = 20.0  # λ in p(y|x) ∝ exp(-λ D²)
# Standard deviations after one second: x and y in sizes, log size, and the velocity in sizes a second.
_NOISE = np.array([0.16, 0.04, 0.02, 1.0, 0.15])
_FIRST_SPEED = (0.6, 0.15)  # the same for the velocity of an object seen once

# A histogram for each of a few bands of the box keeps a shirt above its trousers.
_BANDS, _ROWS, _COLUMNS = 3, 5, 6  # and the samples in a band
_SPAN = 0.8  # of the box's width: its rim is mostly background
_LUMA_BINS, _CHROMA_BINS = 8, 5
_BINS = _LUMA_BINS * _CHROMA_BINS**2
# Most of a street's chroma lies near grey, so the bins are narrow there.
_CHROMA_BIN: Bytes = np.digitize(np.arange(256), [110, 123, 134, 147]).astype(np.uint8)


class ColourTracker:
    """Learns the colours of every mode of `belief` in `frame`. It serves until the next detection."""

    def __init__(self, belief: Belief, frame: Frame, rng: np.random.Generator) -> None:
        self._references = _references(belief, _planes(frame))
        states = np.column_stack([belief["mean"], belief["velocity"]])
        self._particles = np.repeat(states[:, None], PARTICLES, axis=1)
        doubt = np.exp(belief["mean"][:, 2]) / belief["sightings"]
        self._particles[..., 3:] += doubt[:, None, None] * rng.normal(0, _FIRST_SPEED, (PARTICLES, 2))

    def follow(self, belief: Belief, frame: Frame, elapsed_s: float, rng: np.random.Generator) -> None:
        """Move the same modes to where their colours now are."""
        noise = rng.standard_normal(self._particles.shape[1:]) * _NOISE * np.sqrt(elapsed_s)
        _step(belief, self._particles, self._references, _planes(frame), noise - noise.mean(axis=0), elapsed_s)


def _planes(frame: Frame) -> tuple[Bytes, Bytes, Bytes]:
    """At full size, since halving the luma would cost more than all the tracking."""
    return frame.plane(0, 0), frame.plane(1, 1), frame.plane(2, 1)


@kernel
def _references(belief: Belief, planes: tuple[Bytes, Bytes, Bytes]) -> Floats:
    """The square roots of each mode's histograms."""
    counts, bins = np.zeros((len(belief), _BANDS * _BINS), np.float32), np.empty(_BANDS * _ROWS * _COLUMNS, np.uint32)
    for i, mode in enumerate(belief):
        _sample_bins(planes, mode.mean, mode.log_aspect, bins)
        for number in bins:
            counts[i, number] += 1 / len(bins)
    roots: Floats = np.sqrt(counts)
    return roots


@kernel
def _step(
    belief: Belief,
    particles: Doubles,
    references: Floats,
    planes: tuple[Bytes, Bytes, Bytes],
    noise: Doubles,
    elapsed_s: float,
) -> None:
    """Propagate, weigh, estimate and resample. A particle is x, y, log size and the velocity."""
    weights, counts = np.empty(PARTICLES), np.zeros(_BANDS * _BINS, np.float32)
    bins = np.empty(_BANDS * _ROWS * _COLUMNS, np.uint32)
    for i, mode in enumerate(belief):
        size, cloud = np.exp(mode.mean[2]), particles[i]
        for j in range(PARTICLES):
            for axis in range(2):
                cloud[j, 3 + axis] += size * noise[j, 3 + axis]
                cloud[j, axis] += cloud[j, 3 + axis] * elapsed_s + size * noise[j, axis]
            cloud[j, 2] += noise[j, 2]
            _sample_bins(planes, cloud[j], mode.log_aspect, bins)
            # D² = 1 - Σ_b sqrt(q*_b q_b)
            weights[j] = np.exp(-_SHARPNESS * (1 - _bhattacharyya(references[i], bins, counts)))
        weights /= weights.sum()
        for axis in range(3):
            mode.mean[axis] = (cloud[:, axis] * weights).sum()
        for axis in range(2):
            mode.velocity[axis] = (cloud[:, 3 + axis] * weights).sum()
        _resample(cloud, weights)


@kernel
def _sample_bins(
    planes: tuple[Bytes, Bytes, Bytes], window: Doubles, log_aspect: float, bins: NDArray[np.uint32]
) -> None:
    y, u, v = planes
    step_x = np.exp(window[2] + min(log_aspect, 0.0)) * _SPAN / _COLUMNS
    step_y = np.exp(window[2] - max(log_aspect, 0.0)) / (_BANDS * _ROWS)
    for line in range(_BANDS * _ROWS):
        row = np.uint64(min(max(window[1] + (line - (_BANDS * _ROWS - 1) / 2) * step_y, 0.0), y.shape[0] - 1))
        for k in range(_COLUMNS):
            column = np.uint64(min(max(window[0] + (k - (_COLUMNS - 1) / 2) * step_x, 0.0), y.shape[1] - 1))
            chroma = _CHROMA_BIN[u[row >> 1, column >> 1]] * _CHROMA_BINS + _CHROMA_BIN[v[row >> 1, column >> 1]]
            bins[line * _COLUMNS + k] = line // _ROWS * _BINS + chroma * _LUMA_BINS + y[row, column] * _LUMA_BINS // 256


@kernel
def _bhattacharyya(roots: Floats, bins: NDArray[np.uint32], counts: Floats) -> float:
    """It visits only the bins that were hit. `counts` is scratch: all zero, before and after."""
    for number in bins:
        counts[number] += 1
    total = 0.0
    for number in bins:
        total += roots[number] * math.sqrt(counts[number])
        counts[number] = 0
    return total / math.sqrt(len(bins))


@kernel
def _resample(cloud: Doubles, weights: Doubles) -> None:
    """Systematic, in place."""
    before, source, reached = cloud.copy(), 0, weights[0]
    for j in range(len(cloud)):
        while reached < (j + 0.5) / len(cloud) and source < len(cloud) - 1:
            source += 1
            reached += weights[source]
        for axis in range(cloud.shape[1]):
            cloud[j, axis] = before[source, axis]
