"""Videos uploaded to be tried. Each lives in the media folder for as long as a stream plays it."""

import asyncio
import os
import re
import secrets
import shutil
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from app import limits
from app.domain.sources import VideoFile
from app.domain.streams import StreamSpec
from app.domain.view import View
from app.errors import InputError, StorageError, TooLargeError
from app.protocol.messages import Notice, Removed
from app.supervision.first_picture import first_picture
from app.supervision.registry import Registry
from app.supervision.status import Stream

LEAST_SIDE = 16
FOLDER = "uploaded"
SPARE_BYTES = 256 * limits.MIB  # left free, for events
_OURS = re.compile(r"[0-9a-f]{16}\.upload")
_UNFINISHED = ".part"


class UploadedVideos:
    """Make it once the registry has resumed its streams."""

    def __init__(self, media_dir: Path, registry: Registry) -> None:
        self._folder = media_dir / FOLDER
        self._registry = registry
        self._arriving: set[str] = set()
        self._ours = self._played()  # another data folder's streams may play the rest
        registry.listeners.append(self._hear)
        with suppress(OSError):
            for path in self._folder.glob(f"*.upload{_UNFINISHED}"):
                path.unlink()

    async def add(self, name: str, chunks: AsyncIterator[bytes]) -> Stream:
        """What gives no picture is refused, and leaves neither a file nor a stream."""
        file_name = f"{secrets.token_hex(8)}.upload"
        self._arriving.add(file_name)
        unfinished = self._folder / f"{file_name}{_UNFINISHED}"
        self._ours |= {file_name, unfinished.name}
        self._arriving.add(unfinished.name)
        try:
            await self._save(unfinished, chunks)
            await self._check(unfinished)
            unfinished.rename(self._folder / file_name)
            return await self._registry.add(
                StreamSpec(name=name, source=f"{FOLDER}/{file_name}", loop=True, trial=True)
            )
        except OSError as error:
            raise StorageError(f"the video cannot be saved in the media folder: {error.strerror}") from None
        finally:
            self._arriving -= {file_name, unfinished.name}
            self._sweep()

    async def _check(self, path: Path) -> None:
        picture = await first_picture(VideoFile(path.name, path.parent), View(), LEAST_SIDE, self._registry.supervisor)
        if min(picture.width, picture.height) < LEAST_SIDE:
            raise InputError(f"the video is under {LEAST_SIDE} pixels a side, so nothing can be found in it")

    def _played(self) -> set[str]:
        names = (Path(stream.spec.source).name for stream in self._registry.with_trials())
        return set(filter(_OURS.fullmatch, names))

    def _sweep(self) -> None:
        """Delete the uploads that our streams have played, and play no more."""
        wanted = self._played() | self._arriving
        for name in self._ours - wanted:
            with suppress(OSError):
                (self._folder / name).unlink()
        self._ours = wanted

    async def _save(self, path: Path, chunks: AsyncIterator[bytes]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            async for chunk in chunks:
                if shutil.disk_usage(self._folder).free < SPARE_BYTES:
                    raise TooLargeError("the disk has no room for this video")
                await asyncio.to_thread(file.write, chunk)
            if not file.tell():
                raise InputError("no video: send it as the whole body")
            file.flush()
            await asyncio.to_thread(os.fsync, file.fileno())

    def _hear(self, _: Stream, notice: Notice) -> None:
        if isinstance(notice, Removed):
            self._sweep()
