"""One upright picture, in whichever layouts the classifiers ask for."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar, cast

import cv2
import numpy as np

from detector.arrays import Bytes

T = TypeVar("T")


class Planes(NamedTuple):
    """Limited-range BT.601 luma, and chroma at half the width and height (rounded up)."""

    y: Bytes
    u: Bytes
    v: Bytes


class Frame:
    """A picture given as RGB (height, width, 3) or as YUV planes. Everything else is derived on demand, once."""

    def __init__(self, pixels: Bytes | Planes) -> None:
        self._is_yuv = isinstance(pixels, Planes)
        self.height: int
        self.width: int
        self.height, self.width = (pixels.y if isinstance(pixels, Planes) else pixels).shape[:2]
        self._derived: dict[Hashable, Any] = {"planes" if self._is_yuv else "rgb": pixels}

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What `compute` returns, kept under `key` so that models with the same features share them."""
        if key not in self._derived:
            self._derived[key] = compute()
        return cast(T, self._derived[key])

    def shed_features(self) -> None:
        """Keep only the pixels, for a frame that outlives its search: features are several times larger."""
        self._derived = {key: value for key, value in self._derived.items() if key in ("rgb", "planes")}

    @property
    def rgb(self) -> Bytes:
        return self.shared("rgb", lambda: _to_rgb(self.planes))

    @property
    def planes(self) -> Planes:
        return self.shared("planes", lambda: _to_planes(self.rgb))

    @property
    def grey(self) -> Bytes:
        """Full-range, contiguous and writable."""
        return self.shared("grey", lambda: _stretched(self.planes.y) if self._is_yuv else _to_grey(self.rgb))

    def grey_at(self, octave: int) -> Bytes:
        """`grey` with one sample for each square of 2**octave pixels."""
        if not octave:
            return self.grey
        if self._is_yuv:
            return self.shared(("grey", octave), lambda: _stretched(self.plane(0, octave)))
        return self.shared(("grey", octave), lambda: _halve(self.grey_at(octave - 1)))

    def plane(self, index: int, octave: int) -> Bytes:
        """Y, U or V (`index` 0, 1, 2) with one sample for each square of 2**octave pixels. Chroma starts at 1."""
        key = ("plane", index, octave)
        if key in self._derived:  # the usual case, many times a frame
            return cast(Bytes, self._derived[key])
        if octave == min(index, 1):
            # Kernels are compiled for contiguous, writable arrays: any other kind would compile them again.
            return self.shared(key, lambda: np.require(self.planes[index], requirements=("C", "W")))
        return self.shared(key, lambda: _halve(self.plane(index, octave - 1)))


def _even(image: Bytes) -> Bytes:
    rows, columns = image.shape[0] % 2, image.shape[1] % 2
    if not rows and not columns:
        return image
    return cast(Bytes, cv2.copyMakeBorder(image, 0, rows, 0, columns, cv2.BORDER_REPLICATE))


def _halve(plane: Bytes) -> Bytes:
    return cast(Bytes, cv2.resize(_even(plane), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def _stretched(luma: Bytes) -> Bytes:
    return cast(Bytes, cv2.addWeighted(luma, 255 / 219, luma, 0, -16 * 255 / 219))


def _to_grey(rgb: Bytes) -> Bytes:
    return cast(Bytes, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))


def _to_planes(rgb: Bytes) -> Planes:
    even = _even(rgb)
    height, width = even.shape[:2]
    packed = cast(Bytes, cv2.cvtColor(even, cv2.COLOR_RGB2YUV_I420))
    u, v = packed[height:].reshape(2, height // 2, width // 2)
    return Planes(packed[: rgb.shape[0], : rgb.shape[1]], u, v)


def _to_rgb(planes: Planes) -> Bytes:
    rgb = cv2.cvtColorTwoPlane(_even(planes.y), cv2.merge([planes.u, planes.v]), cv2.COLOR_YUV2RGB_NV12)
    return cast(Bytes, rgb[: planes.y.shape[0], : planes.y.shape[1]])
