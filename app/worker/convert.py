"""A process that makes a copy of a clip that every browser plays: `python -m app.worker.convert CLIP COPY`."""

import json
import os
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from app.domain.sources import parse_source
from app.domain.view import View
from app.media.picture import shrunk
from app.media.recording import VIEW_TAG
from app.media.video import Video
from detector.frame import Frame

MAX_WIDTH = 1920
_TIME_BASE = Fraction(1, 1000)
_H264 = {"preset": "superfast", "crf": "25", "threads": "1", "g": "50", "bf": "0"}


def convert(clip: Path, copy: Path) -> None:
    """The copy is H.264, upright and with square pixels."""
    with (
        Video(parse_source(str(clip))) as video,
        av.open(copy, "w", format="mp4", container_options={"movflags": "faststart"}) as output,
    ):
        video.decoder.view = View(*json.loads(video.tags.get(VIEW_TAG, "[]")))
        stream = output.add_stream("libx264", Fraction(1 / video.step_s).limit_denominator(1001), _H264)
        stream.codec_context.time_base, pts = _TIME_BASE, -1
        for picture in video.pictures():
            frame = _as_video_frame(shrunk(picture.frame, MAX_WIDTH))
            if pts < 0:  # the encoder scales any later size to this one
                stream.width, stream.height = frame.width, frame.height
            frame.pts = pts = max(round(picture.time_s / _TIME_BASE), pts + 1)
            frame.time_base = _TIME_BASE
            output.mux(stream.encode(frame))
        output.mux(stream.encode())


def _as_video_frame(frame: Frame) -> av.VideoFrame:
    """H.264 needs even sides."""
    width, height = frame.width // 2, frame.height // 2
    planes = [plane[: scale * height, : scale * width] for plane, scale in zip(frame.planes, (2, 1, 1), strict=True)]
    return av.VideoFrame.from_ndarray(np.concatenate(planes, axis=None).reshape(-1, 2 * width), format="yuv420p")


if __name__ == "__main__":
    os.nice(19)
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
