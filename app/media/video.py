"""Reading the packets of a camera or a video file."""

import time
from collections.abc import Generator, Iterator
from typing import Self

import av
from av.container import InputContainer

from app.domain.sources import LocalCamera, Source, VideoFile, may_be_recording
from app.media.decoding import Decoder, Packet
from app.media.faults import SILENT, UNKNOWN_CODEC, VideoError, explain
from app.media.keep_alive import answers_keep_alive
from app.media.losses import losses_in_this_thread
from app.media.picture import Picture
from app.media.recording import Encoding
from app.media.sources import TIMEOUT_S, open_source

# An RTSP session expires after this long. A new one starts with a key frame, unless the camera's encoder has hung.
LONGEST_QUIET_S = 60.0
_TIMED_FORMATS = ("rtsp", "mpegts", "flv", "live_flv", "mov", "matroska")


class Video:
    """An open source. Only the thread that reads it may close it: FFmpeg crashes otherwise."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._waiting_since = self._video_at_s = time.monotonic()
        self._has_sent = False
        try:
            self._container = open_source(source)
        except av.FFmpegError as error:
            raise self._explain(error) from None
        try:
            self._stream = _video_stream(self._container)
        except VideoError:
            self.close()
            raise
        self.tags = self._stream.metadata
        self.creation_time = self._container.metadata.get("creation_time")
        self.frame_count = self._stream.frames or None
        self.step_s = 1 / float(self._stream.guessed_rate or self._stream.average_rate or 25)
        flag, codec = self._stream.sample_aspect_ratio, self._stream.codec_context
        self.decoder = Decoder(codec, self.step_s, None if flag == codec.sample_aspect_ratio else flag)
        # FFmpeg makes timestamps up for the formats that have none.
        self.has_clock = self._container.format.name.split(",")[0] in _TIMED_FORMATS
        self.is_local = isinstance(source, LocalCamera)
        self.is_recording = isinstance(source, VideoFile) or (may_be_recording(source) and bool(self.frame_count))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._container.close()

    def encoding(self, known: Encoding | None) -> Encoding:
        """`known` if it still holds, since only the garbage collector frees one, and a camera may reconnect often."""
        return known if known and known.describes(self._stream) else Encoding(self._stream)

    def packets(self) -> Iterator[Packet]:
        """The video's packets, the last of them an empty one that drains the decoder."""
        self._waiting_since = self._video_at_s = time.monotonic()
        while (yield from self._packets_until_silence()):
            self._waiting_since = time.monotonic()

    def pictures(self) -> Iterator[Picture]:
        """Every picture that can be decoded, at the media's own times."""
        for packet in self.packets():
            yield from self.decoder.decode(packet)
        self.decoder.require_pictures()

    def _packets_until_silence(self) -> Generator[Packet, None, bool]:
        """Returns whether to go on waiting, for a camera that is silent but there."""
        try:
            # Every stream is read, or a camera that goes on sending only sound would never time out.
            for packet in self._marking_losses(self._container.demux()):
                is_ours = packet.stream.index == self._stream.index
                if self._has_timed_out():
                    self._require_answer()
                    yield from [packet] * (is_ours and bool(packet.size))
                    return True
                if is_ours:
                    yield packet
                    self._has_sent |= bool(packet.size)
                    self._waiting_since = self._video_at_s = time.monotonic()
        except av.FFmpegError as error:
            if not (self._has_timed_out() and self._container.format.name == "rtsp"):
                raise self._explain(error) from None
            self._require_answer()
            return True
        return False

    def _require_answer(self) -> None:
        may_be_quiet = self._has_sent and time.monotonic() - self._video_at_s < LONGEST_QUIET_S
        if not (may_be_quiet and answers_keep_alive(self._source)):
            raise VideoError(SILENT)

    def _marking_losses(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        """A frame is handed over once the next has begun, so a loss may belong to either."""
        if self._container.format.name != "rtsp":
            yield from packets
            return
        before_last = last = losses_in_this_thread()
        for packet in packets:
            losses = losses_in_this_thread()
            packet.is_corrupt |= losses > before_last
            before_last, last = last, losses
            yield packet

    def _has_timed_out(self) -> bool:
        """Only the clock can tell: demuxers pass a timeout off as bad data, a last packet or the end."""
        return not isinstance(self._source, VideoFile) and time.monotonic() - self._waiting_since >= TIMEOUT_S

    def _explain(self, error: av.FFmpegError) -> VideoError:
        is_vague = isinstance(error, ValueError | EOFError)
        return VideoError(SILENT) if is_vague and self._has_timed_out() else explain(error, self._source)


def decoding_time_s(packet: Packet) -> float | None:
    return None if packet.dts is None or not packet.time_base else float(packet.dts * packet.time_base)


def _video_stream(container: InputContainer) -> av.VideoStream:
    moving = (s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic)
    stream = next(moving, None)
    if stream is None:
        raise VideoError("the source has no video track")
    if stream.codec_context is None:
        raise VideoError(UNKNOWN_CODEC)
    return stream
