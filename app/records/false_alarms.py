"""Tells a thing that was marked as a false alarm from a person in its place: the thing has never moved."""

from dataclasses import dataclass, field

from app.domain.events import Event
from app.domain.geometry import Box, overlap
from app.domain.results import FrameResult

SAME_PLACE = 0.5  # intersection over union
STRAYS = 3  # results in a row, since a box jumps for a frame when something passes in front
FORGOTTEN_AFTER = 600  # results without the track


@dataclass
class _Track:
    box: Box  # where it was first seen, in fractions of the frame
    seen: int = 0
    strays: int = 0


@dataclass
class Motion:
    """Follows one stream's results. `known` are the boxes of its false alarms.

    An event of something motionless in one of those boxes is held back, until that thing moves or leaves.
    """

    known: list[Box] = field(default_factory=list)
    _tracks: dict[int, _Track] = field(default_factory=dict)
    _held: list[Event] = field(default_factory=list)
    _results: int = 0

    def follow(self, result: FrameResult) -> list[Event]:
        """Returns the held events that must alert after all."""
        self._results += 1
        for found in (each for each in result.detections if each.track_id is not None):
            x1, y1, x2, y2 = found.box
            box = x1 / result.width, y1 / result.height, x2 / result.width, y2 / result.height
            track = self._tracks.setdefault(found.track_id or 0, _Track(box))
            track.seen = self._results
            if track.strays < STRAYS:
                track.strays = 0 if overlap(box, track.box) >= SAME_PLACE else track.strays + 1
        if self._results % FORGOTTEN_AFTER == 0:
            recent = self._results - FORGOTTEN_AFTER
            self._tracks = {key: track for key, track in self._tracks.items() if track.seen > recent}
        released = [event for event in self._held if not self._is_known(event.track_id)]
        self._held = [event for event in self._held if event not in released]
        return released

    def box_if_motionless(self, track_id: int | None) -> Box | None:
        track = self._tracks.get(track_id or 0)
        return track.box if track and track.strays < STRAYS else None

    def has_moved(self, track_id: int) -> bool:
        return track_id in self._tracks and self._tracks[track_id].strays >= STRAYS

    def holds_back(self, event: Event) -> bool:
        """The event of a track that no result has shown yet waits for the next result."""
        if not (self.known and event.zone and event.track_id is not None):
            return False
        if is_held := event.track_id not in self._tracks or self._is_known(event.track_id):
            self._held.append(event)
        return is_held

    def drop(self, left: Event) -> None:
        self._held = [each for each in self._held if (each.zone_id, each.track_id) != (left.zone_id, left.track_id)]

    def _is_known(self, track_id: int | None) -> bool:
        box = self.box_if_motionless(track_id)
        return box is not None and any(overlap(box, each) >= SAME_PLACE for each in self.known)
