"""An incident's evidence as a ZIP file, made while it is sent, since the disk may be full."""

import hashlib
import json
import os
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO, cast

from app import limits
from app.domain.events import Event
from app.domain.incidents import Incident, IncidentFacts
from app.domain.site import SiteSettings
from app.domain.wording import describe
from app.records import csv as csv_export


class _Sink:
    """Gathers what `zipfile` writes, until it is taken."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, chunk: bytes) -> int:
        self._chunks.append(chunk)
        return len(chunk)

    def flush(self) -> None:
        pass

    def take(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


def chunks_of(file: IO[bytes], size: int) -> Iterator[bytes]:
    """The first `size` bytes of a file that may be growing. It closes the file."""
    with file:
        while chunk := file.read(min(size - file.tell(), limits.MIB)):
            yield chunk


def read_in_chunks(path: Path) -> tuple[Iterator[bytes], int]:
    """The file as it is now, and its size."""
    file = path.open("rb")
    size = os.fstat(file.fileno()).st_size
    return chunks_of(file, size), size


def documents(incident: Incident, events: Sequence[Event], site: SiteSettings) -> dict[str, Iterable[bytes]]:
    facts = {
        "site": site.name,
        "camera": incident.stream,
        "summary": describe(incident.worst),
        **incident.model_dump(mode="json", include=set(IncidentFacts.model_fields)),
        "time_zone": site.time_zone,
        "started_local": incident.started.astimezone(site.zone).isoformat(),
        "ended_local": incident.ended and incident.ended.astimezone(site.zone).isoformat(),
        "exported": datetime.now(UTC).isoformat(),
        "exported_by": f"mspw {version('mspw')}",
    }
    texts = {
        "incident.json": json.dumps(facts, indent=1, ensure_ascii=False),
        "events.json": "[\n" + ",\n".join(event.to_json() for event in events) + "\n]\n",
        "events.csv": csv_export.header() + csv_export.rows(events, site.zone),
    }
    return {name: [text.encode()] for name, text in texts.items()}


def zipped(members: dict[str, Iterable[bytes]], time: datetime) -> Iterator[bytes]:
    """Adds `SHA256SUMS`, as `sha256sum --check` reads it. Nothing is compressed, since video cannot be."""
    sink, sums = _Sink(), list[bytes]()
    with zipfile.ZipFile(cast(IO[bytes], sink), "w") as archive:
        for name, chunks in (members | {"SHA256SUMS": sums}).items():
            digest = hashlib.sha256()
            entry = zipfile.ZipInfo(name, (max(time.year, 1980), *time.timetuple()[1:6]))
            entry.external_attr = 0o644 << 16
            with archive.open(entry, "w") as member:
                for chunk in chunks:
                    digest.update(chunk)
                    member.write(chunk)
                    yield sink.take()
            sums.append(f"{digest.hexdigest()}  {name}\n".encode())
    yield sink.take()
