"""`--draw`: copies of the input with the results drawn on."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, count
from pathlib import Path

import av
from PIL import Image

from app.cli.inputs import FileFrame
from app.domain.results import Detection
from app.errors import InputError
from app.media.drawing import draw_detections
from detector.arrays import Bytes
from detector.gear import Item, Wearing

_PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
_VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi")


class Annotator:
    """Writes to `out` itself if it is named like a photo or a video, and otherwise into that folder."""

    def __init__(self, out: Path, inputs: Sequence[Path]) -> None:
        self._out = out
        self._is_file = out.suffix.lower() in _PHOTO_SUFFIXES + _VIDEO_SUFFIXES and not out.is_dir()
        self._taken = {path.resolve() for path in inputs}
        if self._is_file and len(inputs) > 1:
            raise InputError(f"--draw must name a folder when there are {len(inputs)} inputs")
        if out.resolve() in self._taken:
            raise InputError("--draw must not overwrite its input")
        (out.parent if self._is_file else out).mkdir(parents=True, exist_ok=True)

    def record(self, path: Path, frames: Iterator[FileFrame]) -> Iterator[FileFrame]:
        """Pass on the frames of the file at `path`, drawing each."""
        first = next(frames)
        if first.video is None:
            Image.fromarray(_drawn(first)).save(self._target(path, _PHOTO_SUFFIXES), quality=90)
            yield first
        else:
            yield from _write_video(self._target(path, _VIDEO_SUFFIXES), first, frames, first.video.step_s)

    def _target(self, path: Path, suffixes: tuple[str, ...]) -> Path:
        if self._is_file:
            if self._out.suffix.lower() not in suffixes:
                raise InputError(f"--draw for {path} must end in one of {', '.join(suffixes)}")
            return self._out
        stems = chain([path.stem], (f"{path.stem}-{number}" for number in count(2)))
        targets = ((self._out / f"{stem}{suffixes[0]}").resolve() for stem in stems)
        target = next(target for target in targets if target not in self._taken)
        self._taken.add(target)
        return target


def _drawn(searched: FileFrame) -> Bytes:
    return draw_detections(searched.picture.frame.rgb, list(map(_naming_missing_gear, searched.result.detections)))


def _naming_missing_gear(detection: Detection) -> Detection:
    missing = [f"no {item}" for item in Item if getattr(detection, item) is Wearing.NOT_WORN]
    return detection.model_copy(update={"label": ", ".join([detection.label, *missing])})


def _write_video(target: Path, first: FileFrame, rest: Iterator[FileFrame], step_s: float) -> Iterator[FileFrame]:
    with av.open(f"file:{target}", "w") as container:
        rate = Fraction(1 / step_s).limit_denominator(1001)
        stream = container.add_stream("libx264", rate=rate, options={"preset": "veryfast"})
        assert isinstance(stream, av.VideoStream)
        # H.264 in 4:2:0 needs even sides.
        stream.width, stream.height = (side + side % 2 for side in (first.result.width, first.result.height))
        for searched in chain([first], rest):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(_drawn(searched), format="rgb24")))
            yield searched
        container.mux(stream.encode())
