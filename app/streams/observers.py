"""Work that needs a stream's pixels or runs on its every result, and so belongs in its worker."""

from collections.abc import Iterable
from typing import Protocol

from app.media.picture import Picture
from app.results import FrameResult
from app.streams.messages import Notice
from app.streams.spec import StreamSpec
from tracking.pipeline import Pipeline


class Observer(Protocol):
    def observe(self, picture: Picture, result: FrameResult) -> Iterable[Notice]:
        """See a searched frame before its result is sent. The notices go to `Registry.listeners`, in order."""
        ...


def observers_for(spec: StreamSpec, pipeline: Pipeline) -> list[Observer]:
    """The observers of one run of a stream. They last through its reconnections."""
    return []
