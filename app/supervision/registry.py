"""The streams of this service. A change is stored before it takes effect or is acknowledged."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from app import limits
from app.domain.checkpoint import Checkpoint
from app.domain.events import Cutoff
from app.domain.model_names import ModelNames
from app.domain.revisions import Expected, check_revision
from app.domain.sources import Source, VideoFile, is_same_camera, may_be_recording, parse_source, restore_secrets
from app.domain.streams import State, StreamSpec
from app.errors import ConflictError, InputError, NotFoundError, StorageError
from app.protocol.messages import Checkpointed, Notice, Raised, Removed, ResultReady, StateChanged
from app.store import checkpoints
from app.store import streams as table
from app.store.database import Database
from app.store.streams import StoredStream
from app.supervision.labels import check_labels
from app.supervision.status import Stream
from app.supervision.supervisor import Supervisor

logger = logging.getLogger(__name__)


class Registry:
    """`listeners` hear every notice from every stream, in order, on the event loop. They must not block.

    What they submit to the database is stored before the stream shows `ended`.

    A trial is no part of the site: iterating leaves it out, and listeners hear only of its removal. So it reaches no
    record, destination, heartbeat or report.
    """

    def __init__(self, database: Database, media_dir: Path, models_dir: Path, processes: int) -> None:
        self.models = ModelNames(models_dir)
        self.supervisor = Supervisor(processes, models_dir, self._on_notice)
        self.listeners: list[Callable[[Stream, Notice], None]] = []
        self._database = database
        self._media_dir = media_dir
        self._streams: dict[str, Stream] = {}
        self._changing = asyncio.Lock()
        self._endings: set[asyncio.Task[None]] = set()

    def __iter__(self) -> Iterator[Stream]:
        return (stream for stream in self._streams.values() if not stream.spec.trial)

    def __getitem__(self, name: str) -> Stream:
        if name not in self._streams:
            raise NotFoundError("no stream has that name")
        return self._streams[name]

    def with_trials(self) -> list[Stream]:
        return list(self._streams.values())

    async def resume(self) -> None:
        for stored in await self._database.run(table.load):
            self.launch(stored, await self._database.run(partial(checkpoints.load, stored.spec.name)))

    def launch(self, stored: StoredStream, checkpoint: Checkpoint | None = None) -> Stream:
        """Run a stream without storing it."""
        stream = Stream(stored, self._source(stored.spec, stored.any_file), checkpoint or Checkpoint())
        self._streams[stream.name] = stream
        if stored.unread:
            advice = "upgrade mspw, or save the stream to go on without them"
            error = f"stored settings cannot be read ({', '.join(stored.unread)}): {advice}"
            self._announce(stream, StateChanged(State.FAILED, error))
        elif not stored.ended:
            self.supervisor.start(stream)
        return stream

    def source_of(self, text: str, stream: str | None = None) -> Source:
        """What saving `text` would open: for a new stream, or for that one, whose secrets may be masked in it."""
        if stream is None:
            return parse_source(text, self._media_dir)
        stored, text = self[stream], restore_secrets(text, self[stream].spec.source)
        return stored.source if text == stored.spec.source else parse_source(text, self._media_dir)

    def check_room(self, name: str) -> None:
        if name in self._streams:
            raise ConflictError(f"a stream named {name} exists already")
        if len(self._streams) >= limits.STREAMS:
            raise ConflictError(f"the limit of {limits.STREAMS} streams is reached")

    async def add(self, spec: StreamSpec, *, any_file: bool = False) -> Stream:
        async with self._changing:
            self.check_room(spec.name)
            _check_source(self._source(spec, any_file))
            self.models.check(spec.models)
            await check_labels(spec, self.supervisor)
            stored = StoredStream(spec.with_shape_ids(), any_file)
            await self._database.configure(partial(table.save, stored))
            return self.launch(stored)

    async def edit(self, name: str, changes: Mapping[str, object], expected: Expected = None) -> Stream:
        """Change some fields. The running stream takes them over, unless its source must be opened again.

        Whoever saves zones or lines, even unchanged, has seen them on the present view.
        """
        stream = await self._edit(name, changes, expected)
        if changes.keys() & {"zones", "lines"}:
            self.supervisor.accept_view(stream)
        return stream

    async def remove(self, name: str, expected: Expected = None) -> None:
        async with self._changing:
            stream = self[name]
            check_revision(stream.revision, expected)
            await self._database.configure(partial(table.delete, name))
            self.supervisor.stop(self._streams.pop(name))
            self._cut_off(stream, Cutoff.REMOVED)
            self._announce(stream, StateChanged(State.ENDED))
            self._announce(stream, Removed())
            stream.broadcast.close()

    async def close(self) -> None:
        await self.supervisor.close()
        await asyncio.gather(*self._endings)

    def _source(self, spec: StreamSpec, any_file: bool) -> Source:
        return parse_source(spec.source, None if any_file else self._media_dir)

    async def _edit(self, name: str, changes: Mapping[str, object], expected: Expected) -> Stream:
        async with self._changing:
            stream = self[name]
            check_revision(stream.revision, expected)
            old, stored = stream.spec, self._edited(stream, changes)
            spec = stored.spec
            if spec == old and not stream.awaits_save:
                return stream
            if (spec.models, spec.rule_labels) != (old.models, old.rule_labels):
                await check_labels(spec, self.supervisor)
            stays_ended = stream.state is State.ENDED and not self._must_open(stream, spec)
            await self._database.configure(partial(table.save, replace(stored, ended=stays_ended)))
            if self._must_open(stream, spec):  # asked again, since a file may have ended meanwhile
                self._reopen(stream, stored)
            else:
                stream.spec, stream.revision = spec, stored.revision
                self.supervisor.edit(stream)
            return stream

    def _edited(self, stream: Stream, changes: Mapping[str, object]) -> StoredStream:
        try:
            spec = StreamSpec.model_validate({**dict(stream.spec), **changes})
        except ValidationError as error:  # a change that is sound alone may clash with what is stored
            raise InputError(str(error.errors()[0]["ctx"]["error"])) from None
        if spec.name != stream.name:
            raise InputError("a stream cannot be renamed: add it under the new name and delete this one")
        if spec.trial and not stream.spec.trial:
            raise InputError("only a new stream can be a trial: disarm this one instead")
        self.models.check(spec.models)
        spec = spec.model_copy(update={"source": restore_secrets(spec.source, stream.spec.source)})
        spec = spec.with_shape_ids(stream.spec)
        if spec.source == stream.spec.source:
            return StoredStream(spec, any_file=isinstance(stream.source, VideoFile) and not stream.source.root)
        _check_source(self._source(spec, any_file=False))
        return StoredStream(spec, any_file=False)

    def _must_open(self, stream: Stream, spec: StreamSpec) -> bool:
        """Whether an edit to `spec` connects to the camera, or plays the recording from its start, once more."""
        old = stream.spec
        if stream.awaits_save or (spec.source, spec.trial) != (old.source, old.trial):
            return True
        if spec.realtime != old.realtime and may_be_recording(stream.source):
            return True
        return not self.supervisor.holds(stream) and (spec.models != old.models or (spec.loop and not old.loop))

    def _reopen(self, stream: Stream, stored: StoredStream) -> None:
        source = self._source(stored.spec, stored.any_file)
        self.supervisor.stop(stream)
        plays_alike = (stored.spec.realtime, stored.spec.trial) == (stream.spec.realtime, stream.spec.trial)
        if not (plays_alike and is_same_camera(source, stream.source)):
            self._cut_off(stream, Cutoff.NEW_SOURCE)
        stream.spec, stream.revision, stream.source = stored.spec, stored.revision, source
        self._announce(stream, StateChanged(State.CONNECTING))
        self.supervisor.start(stream)

    def _cut_off(self, stream: Stream, reason: Cutoff) -> None:
        """End the visits of a stopped stream, whose pictures will not go on from where they were."""
        events, fresh = stream.checkpoint.cut_off(reason), stream.checkpoint.afresh()
        self._announce(stream, Raised(datetime.now(UTC), events, fresh) if events else Checkpointed(fresh, urgent=True))

    def _on_notice(self, stream: Stream, notice: Notice) -> None:
        if isinstance(notice, StateChanged) and notice.state in (State.ENDED, State.FAILED):
            self.supervisor.stop(stream)
            self._cut_off(stream, Cutoff(notice.state))
        if notice == StateChanged(State.ENDED):
            ending = asyncio.create_task(self._end(stream))
            self._endings.add(ending)
            ending.add_done_callback(self._endings.discard)
        else:
            self._announce(stream, notice)

    async def _end(self, stream: Stream) -> None:
        async with self._changing:
            if self._streams.get(stream.name) is not stream or self.supervisor.holds(stream):
                return
            try:
                await self._database.configure(partial(table.mark_ended, stream.name))
            except StorageError as error:
                self._announce(stream, StateChanged(State.FAILED, f"the file was played, but {error}"))
            else:
                self._announce(stream, StateChanged(State.ENDED))

    def _announce(self, stream: Stream, notice: Notice) -> None:
        if isinstance(notice, ResultReady):
            stream.add_result(notice)
        elif isinstance(notice, Checkpointed | Raised):
            stream.checkpoint = notice.checkpoint
        elif isinstance(notice, StateChanged):
            if (notice.state, notice.error) == (stream.state, stream.error):
                return
            stream.change_state(notice)
        if stream.spec.trial and not isinstance(notice, Removed):
            return
        for listener in self.listeners:
            try:
                listener(stream, notice)
            except Exception:
                logger.exception("a listener failed on %s from stream %s", type(notice).__name__, stream.name)


def _check_source(source: Source) -> None:
    if isinstance(source, VideoFile):
        source.locate()
