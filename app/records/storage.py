"""How much of the disk the records use, and for how many days it will hold them."""

import sqlite3

from pydantic import BaseModel, Field

from app.domain.site import SiteSettings
from app.records.retention import DAY_MS, EVENT_BYTES
from app.store import events, incidents
from app.store.snapshots import Snapshots

LEAST_SPAN_MS = 60_000


class Storage(BaseModel):
    room_mb: float = Field(description="`retention_mb`, or less if the disk has less")
    events_mb: float
    snapshots_mb: float = Field(description="Apart from the evidence")
    evidence_mb: float = Field(description="The clips, stills and chief pictures of incidents")
    days: float | None = Field(description="That the room holds of everything, at the rate so far; null if unknown")
    evidence_days: float | None = Field(description="That it holds of incidents' evidence, which is pruned last")


def measure(settings: SiteSettings, snapshots: Snapshots, now_ms: int, connection: sqlite3.Connection) -> Storage:
    """Each kind's rate is its size over the age of its oldest, so pruning does not distort it."""
    kinds = [
        (events.count(connection) * EVENT_BYTES, events.oldest_time_ms(connection)),
        events.plain_snapshots(connection),
        incidents.evidence(connection),
    ]
    used = sum(size for size, _ in kinds) + incidents.kept_bytes(connection)
    room = max(min(settings.retention_mb * 1e6, used + snapshots.spare_bytes()), 0)
    free = max(room - incidents.kept_bytes(connection), 0)
    rates = [size * DAY_MS / max(now_ms - since_ms, LEAST_SPAN_MS) if since_ms else 0 for size, since_ms in kinds]

    def days(rate: float) -> float | None:
        return float(f"{free / rate:.3g}") if rate else None

    return Storage(
        room_mb=round(room / 1e6, 1),
        events_mb=round(kinds[0][0] / 1e6, 3),
        snapshots_mb=round(kinds[1][0] / 1e6, 3),
        evidence_mb=round((used - kinds[0][0] - kinds[1][0]) / 1e6, 3),
        days=days(sum(rates)),
        evidence_days=days(rates[2] and rates[0] + rates[2]),
    )
