"""The clips and full-size stills of incidents."""

import shutil
from contextlib import suppress
from pathlib import Path

from detector.files import PRIVATE, whole_file


class IncidentFiles:
    """Whatever is in `incidents/12/` belongs to incident 12."""

    def __init__(self, data_dir: Path) -> None:
        self._root = data_dir.absolute() / "incidents"

    def clip(self, incident_id: int) -> Path:
        return self._folder(incident_id) / "clip.mp4"

    def still(self, incident_id: int) -> Path:
        return self._folder(incident_id) / "still.jpg"

    def save_still(self, incident_id: int, jpeg: bytes) -> None:
        self._root.mkdir(0o700, exist_ok=True)
        self._folder(incident_id).mkdir(0o700, exist_ok=True)
        with whole_file(self.still(incident_id), PRIVATE) as file:
            file.write(jpeg)

    def size(self, incident_id: int) -> int:
        total = 0
        for path in self._folder(incident_id).glob("*"):
            with suppress(OSError):
                total += path.stat().st_size
        return total

    def delete(self, incident_id: int) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self._folder(incident_id))

    def ids(self) -> list[int]:
        return [int(folder.name) for folder in self._root.glob("*") if folder.name.isdecimal()]

    def sweep(self, oldest_id: int, until_s: float) -> None:
        """Remove what a lost database left below `oldest_id`, once it is unchanged since `until_s`."""
        for incident_id in self.ids():
            if incident_id < oldest_id and self._folder(incident_id).stat().st_mtime < until_s:
                self.delete(incident_id)

    def _folder(self, incident_id: int) -> Path:
        return self._root / str(incident_id)
