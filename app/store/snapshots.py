"""The pictures of events, as files: in the database they would slow its check at every start."""

import os
import shutil
from pathlib import Path

from app import limits
from detector.files import sync_folder

PER_FOLDER = 1000
RESERVE_BYTES = 128 * limits.MIB  # left free for the database, or half of a smaller disk


class Snapshots:
    """`snapshots/12/12345.jpg` belongs to event 12345, and to the earlier events of its frame."""

    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir
        self._root = data_dir / "snapshots"

    def path(self, event_id: int) -> Path:
        return self._root / str(event_id // PER_FOLDER) / f"{event_id}.jpg"

    def disk_bytes(self) -> int:
        return shutil.disk_usage(self._root.parent).total

    def spare_bytes(self) -> int:
        """The room for more pictures. It is negative once the reserve is broken into."""
        disk = shutil.disk_usage(self._root.parent)
        return disk.free - min(RESERVE_BYTES, disk.total // 2)

    def reserve(self, event_id: int) -> None:
        """Make the event's folder, which also records that ids this high have been given."""
        folder = self.path(event_id).parent
        if not folder.exists():
            self._root.mkdir(0o700, exist_ok=True)
            folder.mkdir(0o700)
            sync_folder(self._root)
        self.delete(event_id)  # a power cut can leave the picture of an event that was never committed

    def save(self, event_id: int, jpeg: bytes) -> None:
        """It is not served until its event is committed, so it can be written in place."""
        with self.path(event_id).open("wb") as file:
            file.write(jpeg)
            file.flush()
            os.fsync(file.fileno())
        sync_folder(self.path(event_id).parent)

    def delete(self, event_id: int) -> None:
        self.path(event_id).unlink(missing_ok=True)

    def highest_reserved_id(self) -> int:
        return max(((number + 1) * PER_FOLDER - 1 for number in self._folder_numbers()), default=0)

    def sweep(self, oldest_id: int, until_s: float) -> None:
        """Remove the folders below `oldest_id` that are empty, or unchanged since `until_s`. The newest stays."""
        for number in sorted(self._folder_numbers())[:-1]:
            folder = self._root / str(number)
            if number < oldest_id // PER_FOLDER and (folder.stat().st_mtime < until_s or not any(folder.iterdir())):
                shutil.rmtree(folder)

    def _folder_numbers(self) -> list[int]:
        return [int(folder.name) for folder in self._root.glob("*") if folder.name.isdecimal()]
