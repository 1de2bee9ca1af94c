"""Videos encoded as a camera encodes them, since the cost of decoding follows the bit rate."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from detector.arrays import Bytes
from detector.frame import Frame, Planes

_KEY_FRAME_S = 2
_BITS_AT_720P_25 = 2_500_000
_GRAIN = 6  # the range of sensor noise, in grey levels


class Camera(NamedTuple):
    width: int
    height: int
    rate: int

    @property
    def bits_per_s(self) -> int:
        """As makers advise: it grows more slowly than the pixels and the rate do."""
        return int(_BITS_AT_720P_25 * (self.width * self.height / (1280 * 720)) ** 0.75 * (self.rate / 25) ** 0.5)


def write_clip(path: Path, frames: Iterable[Frame], camera: Camera) -> Path:
    """H.264 with CABAC and deblocking, no B-frames, and a key frame every two seconds."""
    bits, grain = str(camera.bits_per_s), np.random.default_rng(0)
    options = {"preset": "superfast", "bf": "0", "g": str(_KEY_FRAME_S * camera.rate), "maxrate": bits, "bufsize": bits}
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=camera.rate, options=options)
        stream.width, stream.height, stream.bit_rate = camera.width, camera.height, camera.bits_per_s
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(_filmed(frame.planes, camera, grain), "yuv420p")))
        container.mux(stream.encode())
    return path


def _filmed(planes: Planes, camera: Camera, rng: np.random.Generator) -> Bytes:
    """Resized, with grain, and packed as I420."""
    sizes = [(camera.width // shrink, camera.height // shrink) for shrink in (1, 2, 2)]
    y, u, v = (cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane, size in zip(planes, sizes, strict=True))
    y = cv2.add(y, rng.integers(0, _GRAIN, y.shape, np.uint8))
    return np.concatenate([y.ravel(), u.ravel(), v.ravel()]).astype(np.uint8).reshape(-1, camera.width)
