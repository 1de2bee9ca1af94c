"""Copies of the clips that browsers cannot play. A process of low priority makes them, one at a time."""

import asyncio
import logging
import os
import sys
import time
from pathlib import Path

from app.errors import NotFoundError, UnavailableError
from app.protocol.clip_file import plays_in_browsers, trim_torn_end
from app.supervision.process import without_secrets

logger = logging.getLogger(__name__)

# A player reads a file in many requests, so a growing clip's copy must hold still for a while.
REUSE_S = 30.0


class Conversions:
    def __init__(self) -> None:
        self._converting = asyncio.Lock()

    async def playable(self, clip: Path, *, is_growing: bool) -> Path:
        if ready := await asyncio.to_thread(_ready, clip, is_growing):
            return ready
        async with self._converting:
            return await asyncio.to_thread(_ready, clip, is_growing) or await _convert(clip)


def _copy_of(clip: Path) -> Path:
    return clip.with_suffix(".h264.mp4")


def _ready(clip: Path, is_growing: bool) -> Path | None:
    """A copy bears the modification time that its clip had."""
    if not is_growing:
        trim_torn_end(clip)
    try:
        status, is_playable = clip.stat(), plays_in_browsers(clip)
    except FileNotFoundError:
        status = None
    if not status or status.st_size < 100:
        raise NotFoundError("the clip has no video yet" if is_growing else "there is no clip")
    if is_playable:
        return clip
    if not (copy := _copy_of(clip)).exists():
        return None
    made, modified_ns = copy.stat(), status.st_mtime_ns
    return copy if made.st_mtime_ns == modified_ns or (is_growing and time.time() - made.st_ctime < REUSE_S) else None


async def _convert(clip: Path) -> Path:
    draft, before = clip.with_suffix(".converting.mp4"), await asyncio.to_thread(clip.stat)
    command = sys.executable, "-P", "-m", "app.worker.convert", clip.absolute(), draft
    process = await asyncio.create_subprocess_exec(*command, stderr=asyncio.subprocess.PIPE, env=without_secrets())
    try:
        _, errors = await process.communicate()
        if process.returncode or not clip.exists():
            logger.error("a clip cannot be converted: %s", errors.decode(errors="replace").strip().rpartition("\n")[2])
            raise UnavailableError("the clip cannot be converted: it is damaged, or the disk is full")
        os.utime(draft, ns=(before.st_atime_ns, before.st_mtime_ns))
        return draft.replace(_copy_of(clip))
    finally:
        if process.returncode is None:
            process.kill()
        draft.unlink(missing_ok=True)
