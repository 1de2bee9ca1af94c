"""The folder that keeps a training's stages. It is named after all that they depend on, so none is ever stale."""

import fcntl
import hashlib
import logging
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detector.files import whole_file
from detector.modelfile import ModelError
from detector.training.subject import Source, Subject

log = logging.getLogger(__name__)

Arrays = Mapping[str, NDArray[Any]]

_VERSION = 2  # raise it when a stage changes what it keeps


@contextmanager
def workspace(parent: Path, subject: Subject, sources: Sequence[Source], steps: int) -> Iterator[Path]:
    """A folder under `parent`, for one process at a time. It is removed once the block ends without an error."""
    work = parent / _fingerprint(subject, sources, steps)
    parent.mkdir(parents=True, exist_ok=True)
    with (parent / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ModelError(f"another training is at work in {parent}") from None
        for other in sorted(set(parent.glob("*/")) - {work}):
            log.warning("%s is unfinished work on other photos, labels or options: it may be deleted", other)
        work.mkdir(exist_ok=True)
        try:
            yield work
            shutil.rmtree(work)
        finally:
            (parent / "lock").unlink(missing_ok=True)
            for folder in work, parent:
                with suppress(OSError):  # unless it holds something
                    folder.rmdir()


def kept_arrays(file: Path, make: Callable[[], Arrays]) -> Arrays:
    """What `make` gives, which is called only if no earlier run left it in `file`."""
    if not file.exists():
        arrays = make()
        with whole_file(file) as out:
            np.savez(out, allow_pickle=False, **arrays)
    with np.load(file) as saved:
        return dict(saved)


def _fingerprint(subject: Subject, sources: Sequence[Source], steps: int) -> str:
    digest = hashlib.sha256(repr((_VERSION, replace(subject, label=""), steps)).encode())
    for source in sources:
        digest.update(
            repr((len(source.photos), source.object_share, source.background_share, len(source.cut_outs))).encode()
        )
        for photo in source.photos:
            digest.update(repr((photo.boxes.tolist(), photo.ignored.tolist(), photo.complete)).encode())
            digest.update(photo.path.read_bytes())
    return digest.hexdigest()[:16]
