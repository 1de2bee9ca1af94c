"""`camera_offline` and `camera_online` are raised once for each outage, even if the service restarts during it."""

import asyncio

from app.domain.events import EventDetails, EventType
from app.domain.streams import State
from app.records.event_log import Entry, EventLog
from app.store.events import Selection
from app.store.times import now_ms, to_ms
from app.supervision.status import Stream

# A camera that is back within this long leaves a gap, and wakes nobody.
GRACE_S = 3.0


class Outages:
    def __init__(self, event_log: EventLog) -> None:
        self._event_log = event_log
        self._offline_since_ms: dict[str, int] = {}
        self._pending: dict[str, asyncio.TimerHandle] = {}

    async def resume(self, name: str) -> None:
        """Carry on an outage that began before the service last stopped."""
        last = [
            event
            for kind in (EventType.CAMERA_OFFLINE, EventType.CAMERA_ONLINE)
            for event in await self._event_log.page(Selection(name, kind, newest_first=True, limit=1))
        ]
        newest = max(last, key=lambda event: event.id, default=None)
        if newest and newest.type is EventType.CAMERA_OFFLINE:
            self._offline_since_ms[name] = to_ms(newest.time)

    def on_change(self, stream: Stream) -> None:
        name = stream.name
        if stream.error and stream.state is State.CONNECTING:  # the camera answers, and a picture is on its way
            self._cancel(name)
        elif stream.error and name not in self._offline_since_ms and name not in self._pending:
            self._pending[name] = asyncio.get_running_loop().call_later(GRACE_S, self._raise, stream, now_ms())
        elif stream.state in (State.LIVE, State.ENDED):
            since_ms = self.forget(name)
            if since_ms is not None and stream.state is State.LIVE:
                duration_s = round(max(now_ms() - since_ms, 0) / 1000, 1)
                online = EventDetails(type=EventType.CAMERA_ONLINE, duration_s=duration_s)
                self._event_log.record(Entry(name, now_ms(), [online]))

    def forget(self, name: str) -> int | None:
        self._cancel(name)
        return self._offline_since_ms.pop(name, None)

    def close(self) -> None:
        for name in list(self._pending):
            self.forget(name)

    def _cancel(self, name: str) -> None:
        if name in self._pending:
            self._pending.pop(name).cancel()

    def _raise(self, stream: Stream, since_ms: int) -> None:
        del self._pending[stream.name]
        self._offline_since_ms[stream.name] = since_ms
        offline = EventDetails(type=EventType.CAMERA_OFFLINE, reason=stream.error)
        self._event_log.record(Entry(stream.name, since_ms, [offline]))
