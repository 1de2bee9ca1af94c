"""Gives each incident a clip and a full-size still, and keeps account of the disk that they take."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from app.domain.incidents import Incident
from app.domain.site import SiteSettings
from app.errors import ConflictError, NotFoundError, UnavailableError
from app.protocol.clip_file import LONGEST_S
from app.records.incident_log import IncidentLog
from app.store import incidents
from app.store.database import Database
from app.store.incident_files import IncidentFiles
from app.supervision.registry import Registry
from app.supervision.status import Stream

logger = logging.getLogger(__name__)

LONGEST = timedelta(seconds=LONGEST_S)


class IncidentClips:
    """Both show faces. A site without clips keeps the still only if it does not blur heads either."""

    def __init__(
        self, database: Database, log: IncidentLog, registry: Registry, site: Callable[[], SiteSettings]
    ) -> None:
        self.files = IncidentFiles(database.folder)
        self._database = database
        self._log = log
        self._registry = registry
        self._clips = registry.supervisor.clips
        self._site = site
        self._begun: set[int] = set()
        self._tasks: set[asyncio.Task[object]] = set()
        log.listeners.append(self._follow)

    def resume(self) -> None:
        """Call it once the streams run. It carries on what a restart cut short."""
        for incident in self._log.grouping.latest.values():
            self._database.submit(partial(self._measure, incident.id))
            self._follow(incident)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    def is_recording(self, incident: Incident) -> bool:
        return self._clips.is_open(self.files.clip(incident.id))

    async def playable(self, incident: Incident) -> Path:
        path = self.files.clip(incident.id)
        try:
            playable = await self._clips.playable(path)
        except NotFoundError:
            cause = incident.clip_error or "it has no video yet, clips were off, or it is no longer kept"
            raise NotFoundError(f"that incident has no clip: {cause}") from None
        if playable != path:
            self._database.submit(partial(self._measure, incident.id))
        return playable

    def _follow(self, incident: Incident) -> None:
        if incident.ended:
            self._begun.discard(incident.id)
            if self.is_recording(incident):
                self._spawn(self._clips.stop(self.files.clip(incident.id)))
        elif incident.id not in self._begun:
            self._begun.add(incident.id)
            stream = next((each for each in self._registry if each.name == incident.stream), None)
            age = datetime.now(UTC) - incident.started
            if stream and age < LONGEST:
                self._spawn(self._record(incident, stream, max(age.total_seconds(), 0)))

    async def _record(self, incident: Incident, stream: Stream, ago_s: float) -> None:
        site = self._site()
        clip = self._clips.start(stream, self.files.clip(incident.id), ago_s=ago_s) if site.clips else None
        if (site.clips or not site.blur_heads) and not self.files.still(incident.id).exists():
            await self._save_still(incident.id, stream)
        if clip and (problem := await asyncio.shield(clip)):
            current = await self._log.get(incident.id)
            current.clip_error = problem
            self._log.grouping.touch(current)
        self._database.submit(partial(self._measure, incident.id))

    async def _save_still(self, incident_id: int, stream: Stream) -> None:
        try:
            await asyncio.to_thread(self.files.save_still, incident_id, await self._clips.still(stream))
        except (ConflictError, UnavailableError):
            return  # a camera that has never had a picture
        except OSError as error:
            logger.error("an incident has no still: %s", error.strerror)
        self._database.submit(partial(self._measure, incident_id))

    def _measure(self, incident_id: int, connection: sqlite3.Connection) -> None:
        incidents.set_file_bytes(incident_id, self.files.size(incident_id), connection)

    def _spawn(self, work: Coroutine[None, None, object]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
