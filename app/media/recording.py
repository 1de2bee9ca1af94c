"""Writes a source's packets to an MP4 as they are, without decoding them."""

import io
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import NamedTuple

import av
from av.bitstream import BitStreamFilterContext

from app.domain.view import View
from app.media.decoding import Packet
from app.media.upright import Geometry

_TICKS_A_SECOND = 90_000
_MOST_REORDERED = 16
_TIME_BASE = Fraction(1, _TICKS_A_SECOND)
# Fragments can be read while the file is open, and outlast a kill. Closing it turns it into an ordinary MP4.
_MP4 = {"movflags": "hybrid_fragmented+frag_keyframe+delay_moov", "frag_duration": "500000", "flush_packets": "1"}
_NUT = {"write_index": "0", "flush_packets": "1"}
VIEW_TAG = "mspw_view"  # the `View` that a NUT file needs, as JSON


class OtherEncodingError(Exception):
    """One file cannot hold both encodings."""


class Encoding:
    """A copy of a video track's codec parameters, which outlives its source."""

    def __init__(self, stream: av.VideoStream) -> None:
        self.template = av.open(io.BytesIO(), "w", format="null").add_stream_from_template(stream, opaque=True)
        self.codec, self.header, self.pixel_tag = _essentials(stream)
        self.reorder_depth = stream.codec_context.reorder_depth
        self.intra_only: bool = stream.codec_context.codec.intra_only
        # As cameras send them, these two may restate their header in any key frame.
        self.is_annex_b = self.codec in ("h264", "hevc") and not self.header.startswith(b"\x01")

    def describes(self, stream: av.VideoStream) -> bool:
        return (self.codec, self.header, self.pixel_tag) == _essentials(stream)

    def can_follow(self, other: "Encoding") -> bool:
        """Whether one file can hold both."""
        return self.codec == other.codec and (self.header == other.header or (self.is_annex_b and other.is_annex_b))


def _essentials(stream: av.VideoStream) -> tuple[str, bytes, str | None]:
    context = stream.codec_context
    codec = context.codec.canonical_name
    return codec, context.extradata or b"", context.codec_tag if codec == "rawvideo" else None


class Sample(NamedTuple):
    """One encoded frame. It is decoded at `time_s`, and shown `delay_s` later."""

    data: bytes
    time_s: float
    delay_s: float
    is_keyframe: bool
    encoding: Encoding


class Sampler:
    """Makes samples of the packets of one connection, whose usual step is `step_s`."""

    def __init__(self, encoding: Encoding, step_s: float) -> None:
        self._encoding, self._step_s = encoding, step_s
        self._dts_s: float | None = None

    def sample(self, packet: Packet, time_s: float) -> Sample:
        is_keyframe = packet.is_keyframe or self._encoding.intra_only
        return Sample(bytes(packet), time_s, self._delay_s(packet), is_keyframe, self._encoding)

    def _delay_s(self, packet: Packet) -> float:
        """Some containers leave out the first decoding times."""
        if packet.pts is None or not packet.time_base:
            return 0.0
        tick_s = float(packet.time_base)
        if packet.dts is not None:
            self._dts_s = packet.dts * tick_s
        elif self._dts_s is None:
            self._dts_s = packet.pts * tick_s - self._encoding.reorder_depth * self._step_s
        else:
            self._dts_s += self._step_s
        delay_s = packet.pts * tick_s - self._dts_s
        return delay_s if 0 < delay_s <= _MOST_REORDERED * self._step_s else 0.0


class Recording:
    """The first sample must be a key frame. A codec that MP4 cannot hold is written as NUT, which holds any."""

    def __init__(self, path: Path, encoding: Encoding, geometry: Geometry) -> None:
        self._file = _File(path, "w")
        self._encoding = encoding
        self._last_dts, self._step = -1, 1
        self._shift_s: float | None = None
        format, options = ("mp4", _MP4) if encoding.codec in _mp4_codecs() else ("nut", _NUT)
        self._container = av.open(self._file, "w", format=format, container_options=options)
        self._stream = self._container.add_stream_from_template(encoding.template, opaque=True)
        self._stream.time_base = _TIME_BASE
        self._stream.width, self._stream.height = geometry.width, geometry.height
        self._stream.sample_aspect_ratio = geometry.pixel_ratio
        self._stream.set_display_rotation(geometry.degrees)
        if format == "nut":
            view = View(f"{geometry.ratio:.5f}:1", round(-geometry.degrees) % 360)
            self._stream.metadata[VIEW_TAG] = json.dumps(view)
        if encoding.pixel_tag:
            self._stream.codec_context.codec_tag = encoding.pixel_tag

    @property
    def size(self) -> int:
        return self._file.tell()

    def duration_with(self, sample: Sample) -> float:
        """In seconds, if that sample were written."""
        return (2 * self._dts(sample) - self._last_dts) / _TICKS_A_SECOND + sample.delay_s

    def splice(self) -> None:
        """The next sample follows the last directly, whatever its time."""
        self._shift_s = None

    def write(self, sample: Sample) -> None:
        restates_header = sample.encoding.is_annex_b and sample.encoding is not self._encoding
        packet = av.Packet(sample.encoding.header + sample.data if restates_header else sample.data)
        dts = self._dts(sample)
        self._encoding, self._last_dts, self._step = sample.encoding, dts, dts - self._last_dts
        packet.stream, packet.time_base, packet.is_keyframe = self._stream, _TIME_BASE, sample.is_keyframe
        packet.dts, packet.pts, packet.duration = dts, dts + round(sample.delay_s * _TICKS_A_SECOND), self._step
        self._container.mux(packet)
        self._file.check()

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file:
            self._container.close()
            self._file.check()
            self.sync()

    def _dts(self, sample: Sample) -> int:
        if self._shift_s is None:
            self._shift_s = (self._last_dts + self._step) / _TICKS_A_SECOND - sample.time_s
        return max(round((sample.time_s + self._shift_s) * _TICKS_A_SECOND), self._last_dts + 1)


class _File(io.FileIO):
    """Takes nothing after a failed write. The muxer would go on to point its header at an index that is not there."""

    _failure: OSError | None = None

    def write(self, data: bytes) -> int:  # type: ignore[override]
        written = 0
        try:
            while written < len(data) and not self._failure:
                written += super().write(data[written:])
        except OSError as error:
            self._failure = error
        return len(data)

    def check(self) -> None:
        if self._failure:
            raise self._failure


def recorded_samples(path: Path, encoding: Encoding) -> Iterator[Sample]:
    """What a recording holds, in a form that `encoding` can follow. One that is missing or unreadable holds nothing."""
    with suppress(av.FFmpegError), av.open(path, options={"format_whitelist": "mov,nut"}) as container:
        for stream in container.streams.video:
            recorded = Encoding(stream)
            if recorded.codec != encoding.codec or not (encoding.is_annex_b or encoding.can_follow(recorded)):
                raise OtherEncodingError
            framing = BitStreamFilterContext(f"{encoding.codec}_mp4toannexb" if encoding.is_annex_b else "null", stream)
            for whole in (each for each in container.demux(stream) if each.size and not each.is_corrupt):
                shown_s, decoded_s = (float((time or 0) * whole.time_base) for time in (whole.pts, whole.dts))
                for packet in framing.filter(whole):
                    yield Sample(bytes(packet), decoded_s, shown_s - decoded_s, packet.is_keyframe, encoding)


@cache
def _mp4_codecs() -> set[str]:
    with av.open(io.BytesIO(), "w", format="mp4") as container:
        return container.supported_codecs
