"""`mspw capacity`."""

import asyncio
import itertools
import logging
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Column, Table

from app import limits
from app.capacity.clips import Camera, write_clip
from app.capacity.trials import Trial, Trials
from app.capacity.yard import PEOPLE, yard_frames
from app.cli.serve import WorkersOption, default_workers
from app.domain.sources import VideoFile
from app.errors import InputError
from app.media.files import printable
from app.media.video import Video
from app.store.database import Database
from app.supervision.registry import Registry
from detector.catalog import DEFAULT_MODEL
from detector.frame import Frame

CAMERAS = [Camera(*size, rate) for size in ((640, 360), (1280, 720), (1920, 1080)) for rate in (10, 25)]
CLIP_S = 6

_progress = Console(stderr=True, markup=False, highlight=False)


def capacity(
    video: Annotated[
        Path | None, typer.Argument(metavar="[VIDEO]", help="A recording from your camera.  [default: a drawn site]")
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help=f"Repeat for several.  [default: {DEFAULT_MODEL}]")
    ] = None,
    workers: WorkersOption = None,
) -> None:
    """Measure how many cameras this box carries, at each size and rate. Stop the service first."""
    logging.getLogger("app.supervision.status").setLevel(logging.ERROR)
    workers = workers or default_workers()
    subject = printable(video) if video else f"a drawn site with {PEOPLE} people"
    figures = (Column(name, justify="right") for name in ("Cameras", "CPU used", "Slowest (fps)"))
    table = Table("Camera", *figures, box=box.SIMPLE_HEAD)
    with tempfile.TemporaryDirectory(prefix="mspw-capacity-") as folder:
        for name, trial in asyncio.run(_measure(video, model or [DEFAULT_MODEL], workers, Path(folder))):
            table.add_row(name, _count(trial), f"{trial.load:.0%}", f"{trial.worst_fps:.1f}")
    results = Console(markup=False, highlight=False)
    results.print(f"Scene: {subject}\nWorkers: {workers}, searching each camera up to 10 times a second", table)


async def _measure(video: Path | None, models: list[str], workers: int, folder: Path) -> list[tuple[str, Trial]]:
    own = [(_describe(video), video.absolute())] if video else []
    with closing(Database(folder)) as database:
        registry = Registry(database, folder, folder / "models", workers)
        try:
            registry.models.check(models)
            trials, rows = Trials(registry, models, lambda count: _progress.print(f"  trying {count}")), []
            for name, clip in own + await asyncio.to_thread(_write_clips, video, folder):
                _progress.print(name)
                rows.append((name, await trials.most_carried(clip)))
            return rows
        finally:
            await registry.close()


def _describe(path: Path) -> str:
    try:
        with Video(VideoFile(str(path))) as video:
            frame = next(video.pictures()).frame
            return f"As recorded: {frame.width}x{frame.height}, {1 / video.step_s:.3g} fps"
    except InputError as error:
        raise InputError(f"{printable(path)}: {error}") from None


def _write_clips(video: Path | None, folder: Path) -> list[tuple[str, Path]]:
    _progress.print("Encoding test videos")
    clips = []
    for number, camera in enumerate(CAMERAS):
        frames = _resampled(video, camera.rate) if video else map(Frame, yard_frames(camera.rate))
        clip = write_clip(folder / f"{number}.mp4", itertools.islice(frames, CLIP_S * camera.rate), camera)
        clips.append((f"H.264, {camera.width}x{camera.height}, {camera.rate} fps", clip))
    return clips


def _resampled(path: Path, rate: int) -> Iterator[Frame]:
    """The video at its own pace, with frames repeated or left out."""
    shown = 0
    with Video(VideoFile(str(path))) as video:
        for count, picture in enumerate(video.pictures(), 1):
            while shown < count * video.step_s * rate:
                shown += 1
                yield picture.frame


def _count(trial: Trial) -> str:
    if not trial.is_carried:
        return "0"
    return f"{trial.cameras} (the limit)" if trial.cameras == limits.STREAMS else str(trial.cameras)
