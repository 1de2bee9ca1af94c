"""What site cameras do to a picture: bars in front, haze, poor light, infrared, blur, noise and compression."""

from functools import cache
from random import Random

import cv2
import numpy as np

from detector.arrays import Bytes, Floats
from detector.classifiers.network.exposure import lift_shadows

_LUMA = np.array([[0.299, 0.587, 0.114]] * 3, np.float32)
_IDENTITY = np.eye(3, dtype=np.float32)
_NOISE_SIDE = 512
_NOISE_LEVELS = (3, 6, 11)


def degrade(pixels: Bytes, random: Random) -> Bytes:
    """A random treatment of `pixels`, which it may overwrite."""
    if random.random() < 0.1:
        _draw_bars(pixels, random)
    cv2.transform(pixels, _lighting(random), dst=pixels)
    if random.random() < 0.25:
        cv2.GaussianBlur(pixels, (5, 5), random.uniform(0.5, 1.4), dst=pixels)
    if random.random() < 0.15:
        _add_noise(pixels, random)
    if random.random() < 0.7:
        lift_shadows(pixels)  # as the runtime does for the judge, though not for the steering
    if random.random() < 0.25:
        _, encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, random.randint(25, 85)])
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR), np.uint8)
    return pixels


def _lighting(random: Random) -> Floats:
    """An affine map of colours, (3, 4)."""
    grey = random.random() < 0.08
    saturation = 0 if grey else random.uniform(0.5, 1.4)
    mixing = saturation * _IDENTITY + (1 - saturation) * _LUMA
    if random.random() < 0.12:
        mixing = mixing[:, random.sample(range(3), 3)]
    is_night, is_hazy, is_glaring = (random.random() < share for share in (0.12, 0.1, 0.25))
    brightness = random.uniform(0.18, 0.6) if is_night else random.uniform(0.7, 1.7 if is_glaring else 1.3)
    contrast = random.uniform(0.35, 0.65) if is_hazy else random.uniform(0.65, 1.25)
    cast = 0 if grey else 0.15 if is_night else 0.05  # lamps are rarely white
    gains = np.array([[brightness * random.gauss(1, cast)] for _ in range(3)], np.float32)
    return np.hstack([gains * contrast * mixing, gains * 120 * (1 - contrast)], dtype=np.float32)


def _draw_bars(pixels: Bytes, random: Random) -> None:
    """Scaffolding: standards, ledgers and braces of one colour."""
    height, width = pixels.shape[:2]
    shade, thickness = random.uniform(30, 220), random.randint(1, min(1 + height // 24, 5))
    colour = [shade + random.gauss(0, 25) for _ in range(3)]
    for _ in range(random.randint(1, 2 + (height + width) // 50)):
        x, y = random.uniform(0, width), random.uniform(0, height)
        angle = random.choice((0, np.pi / 2, np.pi / 2, random.uniform(0, np.pi))) + random.gauss(0, 0.05)
        dx, dy = 300 * np.cos(angle), 300 * np.sin(angle)
        cv2.line(pixels, (int(x - dx), int(y - dy)), (int(x + dx), int(y + dy)), colour, thickness, cv2.LINE_AA)


def _add_noise(pixels: Bytes, random: Random) -> None:
    height, width = pixels.shape[:2]
    top, left = random.randrange(_NOISE_SIDE - height), random.randrange(_NOISE_SIDE - width)
    noise = _noise(random.choice(_NOISE_LEVELS))[top : top + height, left : left + width]
    cv2.addWeighted(pixels, 1, noise, 1, -128, dst=pixels)


@cache
def _noise(deviation: int) -> Bytes:
    """Mostly grey noise about 128."""
    generator = np.random.default_rng(deviation)
    shape = (_NOISE_SIDE, _NOISE_SIDE)
    noise = generator.normal(128, deviation, (*shape, 1)) + generator.normal(0, deviation / 2, (*shape, 3))
    return np.asarray(noise.round(), np.uint8)
