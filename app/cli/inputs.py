"""Photos and videos on disk, through the pipeline, to result records."""

import logging
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from app.cli.options import LoadedModels
from app.domain.results import FrameResult
from app.domain.sources import VideoFile
from app.domain.view import View
from app.errors import InputError
from app.media.files import MJPEG_SUFFIXES, PHOTO_SUFFIXES, VIDEO_SUFFIXES, naming, printable
from app.media.photos import NotAPhotoError, read_photo
from app.media.picture import Picture
from app.media.searching import Searcher
from app.media.upright import upright
from app.media.video import Video

logger = logging.getLogger(__name__)

_AS_FLAGGED = View()


class FileFrame(NamedTuple):
    """A picture and its result. `video` is None for a photo."""

    picture: Picture
    result: FrameResult
    video: Video | None


def list_media(paths: Iterable[Path]) -> list[Path]:
    """Files as given, and each folder's photos and videos at any depth, by name."""
    return [file for path in paths for file in _expand(path)]


def search_file(path: Path, detector: LoadedModels, view: View = _AS_FLAGGED) -> Iterator[FileFrame]:
    """Search a photo, or every frame of a video in order. Raises `InputError`, naming the file, if it is neither."""
    searcher = None
    with naming(path):
        for picture, video in _pictures(path, view):
            # The process's clock, since --threads spreads a frame over several.
            searcher = searcher or Searcher(
                printable(path), detector.pipeline(is_video=bool(video)), detector.min_score, time.process_time
            )
            yield FileFrame(picture, searcher.search(picture), video)


def read_pictures(path: Path) -> Iterator[Picture]:
    """What `search_file` searches."""
    with naming(path):
        yield from (picture for picture, _ in _pictures(path, _AS_FLAGGED))


def _expand(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        is_address = path.parts[0].endswith(":")
        raise InputError("cameras are for `mspw serve`" if is_address else f"{path}: no such file or folder")
    files = sorted(file for file in path.rglob("*") if _is_media(file.relative_to(path)) and file.is_file())
    if not files:
        raise InputError(f"{path}: no photos or videos in this folder")
    return files


def _is_media(path: Path) -> bool:
    hidden = any(part.startswith(".") for part in path.parts)
    return not hidden and path.suffix.lower() in PHOTO_SUFFIXES | VIDEO_SUFFIXES | MJPEG_SUFFIXES


def _pictures(path: Path, view: View) -> Iterator[tuple[Picture, Video | None]]:
    if photo := _as_photo(path):
        yield photo if view == _AS_FLAGGED else Picture(lambda: upright(photo.frame.planes, view)), None
        return
    with Video(VideoFile(str(path))) as video:
        video.decoder.view = view
        yield from ((picture, video) for picture in video.pictures())
    if video.decoder.damaged:
        logger.warning("%s: %d damaged frames were left out", printable(path), video.decoder.damaged)


def _as_photo(path: Path) -> Picture | None:
    suffix = path.suffix.lower()
    if suffix in MJPEG_SUFFIXES:
        return None
    try:
        with path.open("rb") as file:
            return read_photo(file)
    except OSError as error:
        raise InputError(error.strerror) from None
    except NotAPhotoError:
        if suffix in PHOTO_SUFFIXES:
            raise
        return None
