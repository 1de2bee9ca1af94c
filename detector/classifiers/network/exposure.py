"""Lifts the shadows of a dark picture, in which a network of eight-bit values would see little."""

import functools
import math

import cv2
import numpy as np

from detector.arrays import Bytes

_DARK = 80.0  # the grey level to which a darker mean is lifted
_LEAST_GAMMA = 0.5


def lift_shadows(pixels: Bytes) -> None:
    """Apply a gamma curve to RGB `pixels`, in place, if they are dark."""
    if (mean := cv2.mean(pixels[::4])[1]) < _DARK:
        gamma = math.log(_DARK / 255) / math.log(max(mean, 1) / 255)
        cv2.LUT(pixels, _curve(round(max(gamma, _LEAST_GAMMA), 2)), dst=pixels)


@functools.cache
def _curve(gamma: float) -> Bytes:
    return np.asarray((255 * (np.arange(256) / 255) ** gamma).round(), np.uint8)
