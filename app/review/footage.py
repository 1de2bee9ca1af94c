"""A recording's clock, and the places at which decoding can begin."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from app.domain.sources import VideoFile
from app.errors import InputError
from app.media.decoding import UNDECODABLE, Packet
from app.media.files import naming
from app.media.video import Video, decoding_time_s

UNDATED = datetime(2000, 1, 1, tzinfo=UTC)
"""When a recording with no date is taken to start. A camera whose clock was never set writes this or earlier."""
_LONGEST_PAUSE_S = 86_400.0  # recorders that keep only motion leave gaps, in which time has passed


@dataclass(frozen=True)
class Footage:
    """Times are in seconds from its start."""

    path: Path
    started: datetime
    duration_s: float
    keyframes_s: Sequence[float]

    @property
    def is_dated(self) -> bool:
        return self.started != UNDATED

    def time_at(self, offset_s: float) -> datetime:
        return self.started + timedelta(seconds=offset_s)

    def keyframe_before(self, offset_s: float) -> float:
        return max((each for each in self.keyframes_s if each <= offset_s), default=0.0)

    def open(self) -> Video:
        return Video(VideoFile(str(self.path)))


def survey(path: Path, start: datetime | None) -> Footage:
    """Reads the whole file, and decodes nothing. `start` overrules its metadata."""
    with naming(path), Video(VideoFile(str(path))) as video:
        keyframes_s, duration_s = [], 0.0
        for time_s, packet in timed_packets(video):
            keyframes_s += [time_s] * (packet.is_keyframe or video.decoder.intra_only)
            duration_s = time_s
        if not keyframes_s:
            raise InputError(UNDECODABLE)
        return Footage(path, start or _recorded_at(video), duration_s, keyframes_s)


def timed_packets(video: Video) -> Iterator[tuple[float, Packet]]:
    """A timestamp that is missing or goes back counts as one step."""
    time_s, previous_s = -video.step_s, None
    for packet in video.packets():
        stamp_s = decoding_time_s(packet)
        gap_s = 0.0 if stamp_s is None or previous_s is None else stamp_s - previous_s
        time_s, previous_s = time_s + (gap_s if 0 < gap_s <= _LONGEST_PAUSE_S else video.step_s), stamp_s
        yield time_s, packet


def _recorded_at(video: Video) -> datetime:
    """FFmpeg gives `creation_time` in UTC."""
    with suppress(ValueError):
        recorded = datetime.fromisoformat(video.creation_time or "")
        return max(recorded.replace(tzinfo=recorded.tzinfo or UTC), UNDATED)
    return UNDATED
