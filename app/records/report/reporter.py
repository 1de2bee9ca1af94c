"""Makes the reports of a running service."""

import asyncio
from collections.abc import Sequence

from app.errors import InputError
from app.records.recorder import HISTORY_DAYS, Recorder
from app.records.report.figures import Report
from app.records.report.gathering import gather
from app.records.report.period import Period
from app.records.retention import DAY_MS
from app.store.database import Database
from app.store.events import HOUR_MS
from app.store.times import now_ms
from app.supervision.registry import Registry


class Reporter:
    """It makes one at a time, so that many readers cannot crowd the database."""

    def __init__(self, database: Database, recorder: Recorder, registry: Registry) -> None:
        self._database = database
        self._recorder = recorder
        self._registry = registry
        self._making = asyncio.Lock()

    async def report(self, since_ms: int, until_ms: int, streams: Sequence[str] = ()) -> Report:
        """Of those streams, or else of the whole site. One that has been removed has only its incidents."""
        if since_ms >= now_ms():
            raise InputError("since is in the future")
        if until_ms <= since_ms:
            raise InputError("until must be after since, and is not included: for one day, give the next")
        if min(until_ms, now_ms()) - since_ms > HISTORY_DAYS * DAY_MS + HOUR_MS:
            raise InputError(f"ask for at most {HISTORY_DAYS} days, which is as long as counts are kept")
        async with self._making:
            chosen = [each for each in self._registry if not streams or each.name in streams]
            site, cameras = self._recorder.settings, [(each.spec, self._recorder.settled_ms(each)) for each in chosen]
            period = await asyncio.to_thread(Period, since_ms, until_ms, now_ms(), site.zone)
            return await gather(self._database, site, period, cameras, streams)
