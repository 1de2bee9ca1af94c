"""What a stream sees now, by label."""

from collections import Counter
from collections.abc import Iterable

from app.domain.geometry import Outline, foot_of
from app.domain.results import PERSON, FrameResult
from app.domain.shapes import Zone
from app.domain.streams import StreamSpec


def headline(labels: Iterable[str]) -> list[str]:
    """Those that a shape's own figure counts. People are never added to anything else."""
    return [PERSON] if PERSON in (distinct := list(dict.fromkeys(labels))) else distinct


def in_picture(result: FrameResult, spec: StreamSpec) -> dict[str, int]:
    """Each label that is in view, and each that the stream is known to look for."""
    sought = sorted(spec.rule_labels | ({PERSON} if result.seeks_people else set()))
    return dict.fromkeys(sought, 0) | Counter(found.label for found in result.detections)


def in_zone(result: FrameResult, zone: Zone) -> dict[str, int] | None:
    """None if the result is from before the zone was drawn.

    A zone's rule gives one count for all its labels, so those of several are told apart by where each object stands.
    """
    count = next((state.people for state in result.zones or [] if state.name == zone.name), None)
    if count is None:
        return None
    if len(set(zone.labels)) == 1 or count == 0:
        return dict.fromkeys(zone.labels, count)
    size = result.width, result.height
    outline, sure = (
        Outline(zone.polygon, size),
        (each for each in result.detections if each.score >= (zone.min_score or 0)),
    )
    inside = Counter(each.label for each in sure if outline.depth(foot_of(each.box, size)) >= 0)
    return {label: inside[label] for label in zone.labels}
