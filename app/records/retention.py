"""Keeps events, incidents and their evidence within the site's age and size limits, and within the disk."""

import sqlite3
from dataclasses import dataclass

from pydantic import BaseModel, Field

from app.domain.site import SiteSettings
from app.store import destinations, events, incidents, messages
from app.store.events import LAST_ID, Selection
from app.store.incident_files import IncidentFiles
from app.store.snapshots import Snapshots

DAY_MS = 86_400_000
EVENT_BYTES = 320  # a row with its indexes, rounded up
_BATCH = 200  # so that no turn of the database holds up an alert


class Excess(BaseModel):
    """What lies beyond the limits, and may be deleted."""

    events: int
    incidents: int
    pictures_mb: float = Field(description="Snapshots, stills and clips, to within one incident's")


@dataclass(frozen=True)
class Retention:
    """An event that a destination is owed is never deleted, though its picture may be. Nor is a kept incident."""

    settings: SiteSettings
    snapshots: Snapshots
    now_ms: int

    def prune(self, connection: sqlite3.Connection) -> bool:
        """Delete one batch of the oldest. Returns False once nothing is left to delete."""
        until_ms, stored, count = self._until_ms, events.span(connection), events.count(connection)
        surplus_bytes = _picture_bytes(connection) + count * EVENT_BYTES - self._limit_bytes
        if (
            _drop_pictures(self.snapshots, events.expired_snapshots(until_ms, _BATCH, connection), connection)
            or self._drop_incidents(until_ms, connection)
            or self._drop_events(until_ms, _BATCH, connection)
            or self._drop_events(None, count - self._most_events, connection)
            or make_room(self.snapshots, max(surplus_bytes, -self.snapshots.spare_bytes()), connection)
        ):
            return True
        readers = [each for each in destinations.load(connection) if each.is_for_people]
        told_id = min((destinations.progress(each, connection).last_id for each in readers), default=LAST_ID)
        messages.delete(until_ms, told_id, connection)
        self.snapshots.sweep(stored.start if stored else LAST_ID, until_ms / 1000)
        IncidentFiles(self.snapshots.data_dir).sweep(incidents.oldest_id(connection), until_ms / 1000)
        return False

    def excess(self, connection: sqlite3.Connection) -> Excess:
        """What `prune` would delete. It deletes nothing."""
        unowed, values = _unowed(connection)
        expired, loose = events.count_loose(self._until_ms, unowed, values, connection)
        count = events.count(connection)
        dropped = max(expired, min(count - self._most_events, loose))
        expired_incidents, expired_bytes = incidents.count_expired(self._until_ms, connection)
        expired_bytes += events.expired_snapshot_bytes(self._until_ms, connection)
        picture_bytes = _picture_bytes(connection)
        surplus_bytes = picture_bytes + (count - dropped) * EVENT_BYTES - self._limit_bytes
        dropped_bytes = max(expired_bytes, min(surplus_bytes, picture_bytes - incidents.kept_bytes(connection)))
        return Excess(events=dropped, incidents=expired_incidents, pictures_mb=round(dropped_bytes / 1e6, 3))

    @property
    def _until_ms(self) -> int:
        return self.now_ms - round(self.settings.retention_days * DAY_MS)

    @property
    def _limit_bytes(self) -> int:
        return round(self.settings.retention_mb * 1e6)

    @property
    def _most_events(self) -> int:
        """Past the limit pictures go first, for events are small. These may fill half of it."""
        return min(self._limit_bytes, self.snapshots.disk_bytes() // 2) // 2 // EVENT_BYTES

    def _drop_incidents(self, until_ms: int, connection: sqlite3.Connection) -> bool:
        expired = incidents.delete_expired(until_ms, _BATCH, connection)
        for incident_id in expired:
            _drop_evidence(self.snapshots, incident_id, connection)
        return bool(expired)

    def _drop_events(self, until_ms: int | None, wanted: int, connection: sqlite3.Connection) -> bool:
        """The event that holds an incident's picture stays as long as that does."""
        unowed, values = _unowed(connection)
        test = f"{events.NOT_KEPT} AND (evidence_of IS NULL OR snapshot_bytes = 0) AND {unowed}"
        oldest = Selection(until_ms=until_ms, limit=min(max(wanted, 0), _BATCH))
        dropped = [event.id for event in events.page(oldest, connection, (test, values))]
        for event_id in dropped:
            self.snapshots.delete(event_id)
        if dropped:
            events.delete(dropped, connection)
        return bool(dropped)


def _unowed(connection: sqlite3.Connection) -> tuple[str, list[object]]:
    """An SQL test for the events that no destination waits for, and its values."""
    tests, values = ["1"], []
    for destination in (each for each in destinations.load(connection) if not each.is_for_people):
        owed, its_values = destinations.owed_events(destination, destinations.progress(destination, connection)[0])
        tests.append(f"NOT {owed}")
        values += its_values
    return " AND ".join(tests), values


def _picture_bytes(connection: sqlite3.Connection) -> int:
    return events.snapshot_bytes(connection) + incidents.file_bytes(connection)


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
