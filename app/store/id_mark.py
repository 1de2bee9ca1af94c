"""The highest event id that was ever given, kept outside the database so that it outlasts damage to that."""

import os
import re
from contextlib import suppress
from pathlib import Path

from detector.files import PRIVATE

NAME = "last-event-id"
_FORMAT = b"1 %020d\n"  # the format's version, and the id


def read(folder: Path) -> int | None:
    with suppress(OSError):
        if found := re.fullmatch(rb"1 (\d{20})\n", (folder / NAME).read_bytes()):
            return int(found[1])
    return None


def write(folder: Path, event_id: int) -> None:
    """It is overwritten in place, which a full disk allows. The database reports a disk that fails."""
    with suppress(OSError), os.fdopen(os.open(folder / NAME, os.O_WRONLY | os.O_CREAT, PRIVATE), "wb", 0) as file:
        file.write(_FORMAT % event_id)
        os.fsync(file.fileno())
