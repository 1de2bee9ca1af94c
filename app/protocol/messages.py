"""Everything that passes between the API's process and a worker process. No decoded frame does."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from app.domain.checkpoint import Checkpoint
from app.domain.events import EventDetails
from app.domain.results import FrameResult
from app.domain.shapes import Line
from app.domain.site import SiteSettings
from app.domain.sources import Source
from app.domain.streams import State, StreamSpec
from app.domain.view import View
from detector.options import SearchOptions


@dataclass(frozen=True)
class Start:
    """`run` numbers one spell of one stream in one process, so that late messages from an old one are ignored."""

    run: int
    spec: StreamSpec
    source: Source
    checkpoint: Checkpoint


@dataclass(frozen=True)
class Edit:
    """A new spec for a run, with the same source."""

    run: int
    spec: StreamSpec


@dataclass(frozen=True)
class AcceptView:
    """The run's zones and lines fit what its camera sees now, even if that has moved."""

    run: int


@dataclass(frozen=True)
class Stop:
    run: int


@dataclass(frozen=True)
class Configure:
    """Comes before the first `Start`, and after each change."""

    site: SiteSettings


@dataclass(frozen=True)
class KeepBuffers:
    """Whether streams keep their last seconds of packets, without which there are no clips. At first they do not."""

    on: bool


@dataclass(frozen=True)
class RecordClip:
    """Answered once the clip has ended: with None, or with what cut it short. A file at `path` is carried on.

    The clip is about the moment `ago_s` seconds ago.
    """

    run: int
    path: Path
    ago_s: float


@dataclass(frozen=True)
class StopClip:
    path: Path


@dataclass(frozen=True)
class TakeStill:
    """Answered with a full-size JPEG of the frame that has just raised events, or else of the run's latest."""

    run: int


@dataclass(frozen=True)
class DetectPhoto:
    """Answered with a `PhotoResult`."""

    name: str
    data: bytes = field(repr=False)
    models: list[str]
    options: SearchOptions
    min_score: float
    gear: bool = False
    picture_width: int | None = None


@dataclass(frozen=True)
class TakeSnapshot:
    """Answered with a `Snapshot` of the run's latest searched frame."""

    run: int
    boxes: bool
    max_width: int | None


@dataclass(frozen=True)
class Snapshot:
    jpeg: bytes = field(repr=False)
    result: FrameResult


@dataclass(frozen=True)
class TakePreview:
    """Answered with a `Preview` of the run's latest searched frame."""

    run: int
    max_width: int
    with_search: bool


@dataclass(frozen=True)
class TakeFirstPicture:
    """Answered with a `FirstPicture`. The source is opened once, and closed again."""

    source: Source
    view: View
    max_width: int


@dataclass(frozen=True)
class ListLabels:
    """Answered with the set of labels that the models report."""

    models: list[str]


Question = DetectPhoto | ListLabels | TakeFirstPicture | TakeSnapshot | TakePreview | TakeStill | RecordClip


@dataclass(frozen=True)
class Ask:
    ticket: int
    question: Question


@dataclass(frozen=True)
class Answer:
    """`value` is the exception if the question could not be answered."""

    ticket: int
    value: object


@dataclass(frozen=True)
class Heartbeat:
    ready: bool
    compiling: bool
    compiled: int


@dataclass(frozen=True)
class Turn:
    """The run that now decodes and searches, and so is to blame for a crash or a hang. None between turns."""

    run: int | None


@dataclass(frozen=True)
class Notice:
    """Something a stream's worker has to say."""


@dataclass(frozen=True)
class StateChanged(Notice):
    state: State
    error: str | None = None


@dataclass(frozen=True)
class Removed(Notice):
    """The registry's last word on a deleted stream."""


@dataclass(frozen=True)
class ResultReady(Notice):
    """`age_s` is the time since the frame arrived, and `interval_s` the usual time between results.

    The other figures cover the time since the previous result.
    """

    result: FrameResult
    age_s: float
    interval_s: float
    dropped: int
    cpu_s: float
    idle_s: float


@dataclass(frozen=True)
class Checkpointed(Notice):
    """An `urgent` checkpoint holds something that a power cut must not lose."""

    checkpoint: Checkpoint
    urgent: bool


@dataclass(frozen=True)
class Raised(Notice):
    """The events of one moment, and the checkpoint after them. They are stored together, so none is raised twice.

    `lines` are those that were crossed, as the worker had them drawn.
    """

    time: datetime
    events: list[EventDetails]
    checkpoint: Checkpoint
    jpeg: bytes | None = field(default=None, repr=False)
    lines: list[Line] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    run: int
    notice: Notice


Command = Configure | KeepBuffers | Start | Edit | AcceptView | Stop | StopClip | Ask
Message = Answer | Heartbeat | Turn | Report
