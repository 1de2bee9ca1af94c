"""Keeps events, incidents and their evidence within the site's age and size limits, and within the disk."""

import sqlite3
from dataclasses import dataclass

from app.domain.site import SiteSettings
from app.store import destinations, events, incidents, messages
from app.store.events import LAST_ID, Selection
from app.store.incident_files import IncidentFiles
from app.store.snapshots import Snapshots

DAY_MS = 86_400_000
EVENT_BYTES = 320  # a row with its indexes, rounded up
_BATCH = 200  # so that no turn of the database holds up an alert


@dataclass(frozen=True)
class Retention:
    """An event that a destination is owed is never deleted, though its picture may be. Nor is a kept incident."""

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
        used_bytes = events.snapshot_bytes(connection) + incidents.file_bytes(connection) + count * EVENT_BYTES
        if (
            _drop_pictures(self.snapshots, events.expired_snapshots(until_ms, _BATCH, connection), connection)
            or self._drop_incidents(until_ms, connection)
            or self._drop_events(until_ms, _BATCH, connection)
            or self._drop_events(None, surplus_events, connection)
            or make_room(self.snapshots, max(used_bytes - limit_bytes, -self.snapshots.spare_bytes()), connection)
        ):
            return True
        readers = [each for each in destinations.load(connection) if each.is_for_people]
        told_id = min((destinations.progress(each, connection).last_id for each in readers), default=LAST_ID)
        messages.delete(until_ms, told_id, connection)
        self.snapshots.sweep(stored.start if stored else LAST_ID, until_ms / 1000)
        IncidentFiles(self.snapshots.data_dir).sweep(incidents.oldest_id(connection), until_ms / 1000)
        return False

    def _drop_incidents(self, until_ms: int, connection: sqlite3.Connection) -> bool:
        expired = incidents.delete_expired(until_ms, _BATCH, connection)
        for incident_id in expired:
            _drop_evidence(self.snapshots, incident_id, connection)
        return bool(expired)

    def _drop_events(self, until_ms: int | None, wanted: int, connection: sqlite3.Connection) -> bool:
        """The event that holds an incident's picture stays as long as that does."""
        tests, values = [events.NOT_KEPT, "(evidence_of IS NULL OR snapshot_bytes = 0)"], []
        for destination in (each for each in destinations.load(connection) if not each.is_for_people):
            owed, its_values = destinations.owed_events(destination, destinations.progress(destination, connection)[0])
            tests.append(f"NOT {owed}")
            values += its_values
        oldest = Selection(until_ms=until_ms, limit=min(max(wanted, 0), _BATCH))
        dropped = [event.id for event in events.page(oldest, connection, (" AND ".join(tests), values))]
        for event_id in dropped:
            self.snapshots.delete(event_id)
        if dropped:
            events.delete(dropped, connection)
        return bool(dropped)


def make_room(snapshots: Snapshots, wanted_bytes: int, connection: sqlite3.Connection) -> bool:
    """Delete a batch of the oldest pictures, or if only evidence is left, one incident's. False if nothing may go."""
    if wanted_bytes <= 0:
        return False
    chosen = []
    for event_id, size in events.oldest_snapshots(None, _BATCH, connection):
        chosen.append(event_id)
        if (wanted_bytes := wanted_bytes - size) <= 0:
            break
    if _drop_pictures(snapshots, chosen, connection):
        return True
    if incident_id := incidents.oldest_with_evidence(connection):
        _drop_evidence(snapshots, incident_id, connection)
    return incident_id is not None


def _drop_evidence(snapshots: Snapshots, incident_id: int, connection: sqlite3.Connection) -> None:
    pictures = events.oldest_snapshots(incident_id, LAST_ID, connection)
    _drop_pictures(snapshots, [event_id for event_id, _ in pictures], connection)
    IncidentFiles(snapshots.data_dir).delete(incident_id)
    incidents.set_file_bytes(incident_id, 0, connection)


def _drop_pictures(snapshots: Snapshots, event_ids: list[int], connection: sqlite3.Connection) -> bool:
    """Returns whether there were any."""
    for event_id in event_ids:
        snapshots.delete(event_id)
    events.set_snapshot_bytes(event_ids, 0, connection)
    return bool(event_ids)
