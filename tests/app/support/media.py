"""Pictures and videos of drawn people."""

import io
import struct
import zlib
from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image

from app.capacity.yard import draw_person

WIDTH, HEIGHT = 192, 160
PERSON_X, PERSON_TOP, PERSON_HEIGHT = 64, 24, 112


def scene(step=0, size=(WIDTH, HEIGHT), *, empty=False):
    """A person left of centre in a yard, swaying a little from step to step."""
    scale = 4
    rng = np.random.default_rng(1)
    ground = cv2.resize(rng.normal(0, 6, (20, 24, 1)), (WIDTH * scale, HEIGHT * scale), interpolation=cv2.INTER_CUBIC)
    canvas = (np.array([176, 172, 164]) + ground[..., None]).astype(np.uint8)
    if not empty:
        draw_person(canvas, scale * (PERSON_X + 3 * np.sin(step / 4)), scale * PERSON_TOP, scale * PERSON_HEIGHT)
    return cv2.resize(canvas, size, interpolation=cv2.INTER_AREA)


def finds_the_person(result):
    """Whether the best box is on the scene's person, at whatever size the scene was drawn."""
    if not result["detections"]:
        return False
    x1, y1, x2, y2 = np.array(result["detections"][0]["box"]) * (
        [WIDTH / result["width"], HEIGHT / result["height"]] * 2
    )
    return abs((x1 + x2) / 2 - PERSON_X) < 12 and abs(y1 - PERSON_TOP) < 20 and abs(y2 - y1 - PERSON_HEIGHT) < 30


def encoded(image, format="JPEG", **options):
    buffer = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(buffer, format, **options)
    return buffer.getvalue()


def write_video(path, frames, *, fps=10, codec="libx264", pix_fmt="yuv420p", gop=5, rotation=0, format=None):
    """`frames` is a list of RGB arrays, or how many steps of the scene to draw."""
    frames = [scene(step) for step in range(frames)] if isinstance(frames, int) else frames
    options = {"libx265": {"x265-params": "log-level=none:pools=none:open-gop=0:bframes=0"}}.get(codec, {})
    with av.open(str(path), "w", format=format) as container:
        stream = container.add_stream(codec, rate=Fraction(fps), options=options | {"threads": "1"})
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt, stream.codec_context.gop_size = pix_fmt, gop
        if rotation:
            stream.set_display_rotation(rotation)
        for rgb in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), format="rgb24")))
        container.mux(stream.encode())
    return path


def png_header(width, height):
    """A PNG that claims this size and holds no pixels."""
    chunks = [b"IHDR" + struct.pack("!IIBBBBB", width, height, 8, 2, 0, 0, 0), b"IDAT"]
    framed = (struct.pack("!I", len(chunk) - 4) + chunk + struct.pack("!I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
