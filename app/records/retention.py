"""Keeps events and their pictures within the site's age and size limits, and within the disk."""

import sqlite3
from dataclasses import dataclass

from app.domain.site import SiteSettings
from app.store import destinations, events
from app.store.events import LAST_ID, Selection
from app.store.snapshots import Snapshots

DAY_MS = 86_400_000
EVENT_BYTES = 256  # a row with its indexes, rounded up
_BATCH = 200  # so that no turn of the database holds up an alert


@dataclass(frozen=True)
class Retention:
    """An event that a destination has yet to take is never deleted, though its picture may be."""

    settings: SiteSettings
    snapshots: Snapshots
    now_ms: int

    def prune(self, connection: sqlite3.Connection) -> bool:
        """Delete one batch of the oldest. Returns False once nothing is left to delete."""
        until_ms = self.now_ms - round(self.settings.retention_days * DAY_MS)
        limit_bytes, stored = round(self.settings.retention_mb * 1e6), events.span(connection)
        count = events.count(connection)
        # Past the limit pictures go first, for events are small. These may fill half of it.
        surplus_events = count - min(limit_bytes, self.snapshots.disk_bytes() // 2) // 2 // EVENT_BYTES
        surplus_bytes = events.snapshot_bytes(connection) + count * EVENT_BYTES - limit_bytes
        if (
            drop_pictures(self.snapshots, until_ms, LAST_ID, connection)
            or self._drop_events(until_ms, _BATCH, connection)
            or self._drop_events(None, surplus_events, connection)
            or drop_pictures(self.snapshots, LAST_ID, max(surplus_bytes, -self.snapshots.spare_bytes()), connection)
        ):
            return True
        self.snapshots.sweep(stored.start if stored else LAST_ID, until_ms / 1000)
        return False

    def _drop_events(self, until_ms: int | None, wanted: int, connection: sqlite3.Connection) -> bool:
        delivered = min(destinations.positions(connection).values(), default=LAST_ID - 1)
        oldest = Selection(before=delivered + 1, until_ms=until_ms, limit=min(max(wanted, 0), _BATCH))
        dropped = [event.id for event in events.page(oldest, connection)]
        for event_id in dropped:
            self.snapshots.delete(event_id)
        if dropped:
            events.delete(dropped, connection)
        return bool(dropped)


def drop_pictures(snapshots: Snapshots, until_ms: int, wanted_bytes: int, connection: sqlite3.Connection) -> bool:
    """Delete the oldest pictures, up to one batch. Returns whether there were any."""
    dropped = []
    for event_id, size in events.oldest_snapshots(until_ms, _BATCH, connection) if wanted_bytes > 0 else []:
        snapshots.delete(event_id)
        dropped.append(event_id)
        if (wanted_bytes := wanted_bytes - size) <= 0:
            break
    events.set_snapshot_bytes(dropped, 0, connection)
    return bool(dropped)
