"""Copies the packets of each incident into a clip of its own, in one pass over the recording."""

from collections.abc import Mapping
from pathlib import Path

from app.domain.view import View
from app.media.recording import Recording, Sampler
from app.media.upright import Geometry
from app.protocol.clip_file import LONGEST_S, plays_in_browsers
from app.review.findings import Finding
from app.review.footage import Footage, timed_packets
from app.worker.clip_buffer import LEAD_S
from app.worker.convert import convert


def write_clips(footage: Footage, findings: Mapping[Path, Finding], view: View) -> None:
    """`findings` are by the files that they go to."""
    spans, recordings = {path: _span(footage, each) for path, each in findings.items()}, dict[Path, Recording]()
    geometry = _geometry(footage).seen_as(view)
    with footage.open() as video:
        sampler = Sampler(video.encoding(None), video.step_s)
        for time_s, packet in timed_packets(video):
            if not (spans and packet.size):
                break
            sample = sampler.sample(packet, time_s)
            for path in [path for path, (start_s, _) in spans.items() if start_s <= time_s]:
                if path not in recordings:
                    recordings[path] = Recording(path, sample.encoding, geometry)
                recordings[path].write(sample)
                if time_s >= spans[path][1]:
                    del spans[path]
                    recordings.pop(path).close()
    for recording in recordings.values():
        recording.close()


def make_playable(clip: Path) -> None:
    if not plays_in_browsers(clip):
        convert(clip, copy := clip.with_suffix(".h264.mp4"))
        copy.replace(clip)


def _span(footage: Footage, finding: Finding) -> tuple[float, float]:
    start_s = max(footage.keyframe_before(finding.start_s - LEAD_S), footage.keyframes_s[0])
    return start_s, min(finding.end_s, finding.start_s - LEAD_S + LONGEST_S)


def _geometry(footage: Footage) -> Geometry:
    with footage.open() as video:
        next(video.pictures())
        assert video.decoder.geometry
        return video.decoder.geometry
