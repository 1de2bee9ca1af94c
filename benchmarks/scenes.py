"""Camera-like videos made from the labelled sets. They are kept between runs, in the system's temporary folder."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2

from app.capacity.clips import Camera, write_clip
from app.domain.sources import VideoFile
from app.media.video import Video
from benchmarks.harness import media_of
from detector.frame import Frame, Planes

FOLDER = Path(tempfile.gettempdir()) / "mspw-scenes"
SIZES = [(320, 240), (640, 480), (1280, 720), (1920, 1080), (3840, 2160)]
PLAZA = "pets-s2l1"
PLAZA_FRAMES = 400
PLAZA_ZOOM = 720 / 576


def frames_of(name: str) -> Iterator[Frame]:
    with Video(VideoFile(str(media_of(name)))) as video:
        yield from (picture.frame for picture in video.pictures())


def plaza(rate: int) -> Path:
    """40 s of `pets-s2l1`, about six people, at 720p. Its right edge is repeated to fill the width."""
    frames = map(_widened, itertools.islice(frames_of(PLAZA), PLAZA_FRAMES))
    return clip("plaza", at_rate(frames, rate), Camera(1280, 720, rate))


def at_rate(frames: Iterator[Frame], rate: int) -> Iterator[Frame]:
    """`frames` come at 10 fps. Repeating them, each time with fresh grain, keeps people's pace and spends the bits."""
    repeats = ((index + 1) * rate // 10 - index * rate // 10 for index in itertools.count())
    return (frame for frame, count in zip(frames, repeats, strict=False) for _ in range(count))


def resized(name: str, size: tuple[int, int]) -> Path:
    """50 frames of a set or a clip, at 10 fps."""
    return clip(Path(name).stem, itertools.islice(frames_of(name), 50), Camera(*size, 10))


def clip(name: str, frames: Iterator[Frame], camera: Camera) -> Path:
    path = FOLDER / f"{name}-{camera.width}x{camera.height}-{camera.rate}.mp4"
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        write_clip(path.with_stem("partial"), frames, camera).replace(path)
    return path


def _widened(frame: Frame) -> Frame:
    return Frame(Planes(*(cv2.copyMakeBorder(p, 0, 0, 0, p.shape[1] // 3, cv2.BORDER_REPLICATE) for p in frame.planes)))
