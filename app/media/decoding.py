"""Packets to upright pictures."""

from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import av
import numpy as np
from av.video.codeccontext import VideoCodecContext
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from app import limits
from app.domain.view import View
from app.media.faults import VideoError
from app.media.picture import Picture
from app.media.upright import Geometry, flagged_ratio, upright
from detector.arrays import Bytes
from detector.frame import Planes

if TYPE_CHECKING:
    Packet: TypeAlias = av.Packet[Any]
else:
    Packet = av.Packet

UNDECODABLE = f"no picture can be decoded: the video is damaged, or over {limits.VIDEO_PIXELS // 10**6} megapixels"


class Decoder:
    """Outlives its container, so that one thread can read packets while another decodes them.

    `view` may be changed between packets. `pixel_ratio` is the container's flag, where it overrules the codec's.
    """

    def __init__(self, codec: VideoCodecContext, step_s: float, pixel_ratio: Fraction | None) -> None:
        self.view = View()
        self.geometry: Geometry | None = None  # of the latest picture, by the source's own word
        self._pixel_ratio = pixel_ratio
        self._keyframe: Picture | None = None
        self._is_spoilt = False
        codec.thread_count = 1
        codec.options = {"max_pixels": str(limits.VIDEO_PIXELS)}
        self._codec = codec
        self._reformatter = VideoReformatter()
        self._step_s = step_s
        self._time_s = -step_s
        self._next_index = 0
        self.intra_only: bool = codec.codec.intra_only
        self.decoded = 0
        self.damaged = 0

    def decode(self, packet: Packet) -> list[Picture]:
        """The pictures that this packet completes. A damaged packet is counted and passed over."""
        self._is_spoilt = packet.is_corrupt or (self._is_spoilt and not (packet.is_keyframe or self.intra_only))
        try:
            return [self._picture(frame) for frame in self._codec.decode(packet)]
        except av.FFmpegError:
            self._is_spoilt = True
            self.damaged += 1
            self._next_index += 1
            return []

    def skip(self, packets: int) -> None:
        """Go on at a key frame, after so many packets that were never decoded."""
        self._next_index += packets
        if not self.intra_only:
            self._codec.flush_buffers()

    def require_pictures(self) -> None:
        if not self.decoded:
            raise VideoError(UNDECODABLE)

    def _picture(self, frame: av.VideoFrame) -> Picture:
        # Bare streams carry no timestamps.
        self._time_s = self._time_s + self._step_s if frame.pts is None or not frame.time_base else frame.time
        self._next_index += 1
        self.decoded += 1
        self._is_spoilt |= frame.is_corrupt
        pixel_ratio = self._pixel_ratio or self._codec.sample_aspect_ratio or 1
        ratio = flagged_ratio(frame.width, frame.height, float(pixel_ratio))
        pixels = partial(_upright, frame, self._reformatter, self.view, ratio)
        if frame.key_frame or not self.geometry:
            self.geometry = Geometry(frame.width, frame.height, ratio, frame.rotation)
        if frame.key_frame or self.intra_only:
            self._keyframe = Picture(pixels)
        return Picture(pixels, self._next_index - 1, self._time_s, self._keyframe, self._is_spoilt)


def _upright(frame: av.VideoFrame, reformatter: VideoReformatter, view: View, ratio: float) -> Planes:
    planes = Planes(*(_as_array(plane) for plane in _limited_yuv420(frame, reformatter).planes))
    return upright(planes, view, ratio, frame.rotation)


def _limited_yuv420(frame: av.VideoFrame, reformatter: VideoReformatter) -> av.VideoFrame:
    if frame.format.name == "yuv420p" and frame.color_range != ColorRange.JPEG:
        return frame
    return reformatter.reformat(
        frame,
        format="yuv420p",
        dst_colorspace=Colorspace.ITU601 if frame.format.is_rgb or frame.format.has_palette else None,
        src_color_range=frame.color_range,
        dst_color_range=ColorRange.MPEG,
        threads=1,
    )


def _as_array(plane: VideoPlane) -> Bytes:
    """A view that keeps the decoded frame alive."""
    rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, plane.line_size)
    return rows[:, : plane.width]
