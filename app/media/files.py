"""The names of photos and videos on disk."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from app.errors import InputError

PHOTO_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif"}
PHOTO_SUFFIXES |= {".heic", ".heif", ".hif", ".avif", ".ppm", ".pgm"}
VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".flv", ".ts", ".mts", ".m2ts", ".mpg"}
VIDEO_SUFFIXES |= {".mpeg", ".wmv", ".asf", ".ogv", ".dav", ".h264", ".264", ".h265", ".265", ".hevc", ".y4m"}
# Such a file starts exactly like a photo.
MJPEG_SUFFIXES = {".mjpeg", ".mjpg"}


def printable(path: Path) -> str:
    """The path as valid Unicode, whatever bytes its name holds."""
    return os.fsencode(path).decode(errors="replace")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name before the message of an `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{printable(path)}: {error}") from None
