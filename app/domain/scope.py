"""A part of the site: some of its streams, and some of their zones and lines."""

from collections.abc import Iterable, Set

from pydantic import BaseModel, ConfigDict, Field

from app import limits
from app.domain.events import Event
from app.domain.shapes import ShapeName
from app.domain.streams import Name, StreamSpec


class Scope(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    streams: list[Name] = Field(default=[], max_length=limits.STREAMS, description="Only these; empty for all")
    zones: list[ShapeName] = Field(default=[], max_length=64, description="Names or ids of zones and lines; likewise")

    def covers(self, streams: Set[str]) -> bool:
        """Whether it holds the whole of those streams. An empty set stands for the whole site."""
        return not self.zones and (not self.streams or (bool(streams) and streams <= set(self.streams)))

    def has_stream(self, stream: str) -> bool:
        return not self.streams or stream in self.streams

    def has_event(self, event: Event) -> bool:
        """An event of the camera itself concerns every zone."""
        names = {event.zone, event.zone_id, event.line, event.line_id} - {None}
        return self.has_stream(event.stream) and not (self.zones and names and names.isdisjoint(self.zones))

    def unknown_zones(self, specs: Iterable[StreamSpec]) -> list[str]:
        shapes = [shape for spec in specs if self.has_stream(spec.name) for shape in (*spec.zones, *spec.lines)]
        return [name for name in self.zones if not any(name in (shape.name, shape.id) for shape in shapes)]
