"""What both processes know of a clip's file."""

import os
import re
import struct
from contextlib import suppress
from pathlib import Path

LONGEST_S = 120.0

_BOX = struct.Struct("!I4s")
_HEADER_BYTES = 2048
_PLAYS_IN_BROWSERS = re.compile(rb"avcC\x01[\x42\x4d\x64]")  # H.264's Baseline, Main and High profiles


def plays_in_browsers(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_PLAYS_IN_BROWSERS.search(file.read(_HEADER_BYTES)))


def trim_torn_end(path: Path) -> None:
    """Cut off a fragment that a power cut or a full disk left half written, for which players refuse the whole MP4."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        size, position, whole = os.fstat(file.fileno()).st_size, 0, 0
        while len(header := os.pread(file.fileno(), _BOX.size, position)) == _BOX.size:
            length, kind = _BOX.unpack(header)
            if length < _BOX.size or position + length > size:
                break
            position += length
            whole = whole if kind == b"moof" else position
        if 0 < whole < size:
            os.truncate(path, whole)
