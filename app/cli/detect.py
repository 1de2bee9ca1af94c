"""`mspw detect`."""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, get_args

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from app.cli import options
from app.cli.annotating import Annotator
from app.cli.gear import judge_gear
from app.cli.inputs import FileFrame, list_media, search_file
from app.domain.results import DEFAULT_MIN_SCORE
from app.domain.view import Rotation, View, ratio_of
from app.errors import InputError
from app.media.files import printable
from app.rules.gear import check_finds_people

logger = logging.getLogger(__name__)


@options.with_model_options
def detect(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Photos, videos and folders of them.")],
    choices: options.ModelOptions,
    min_score: options.MinScoreOption = DEFAULT_MIN_SCORE,
    gear: Annotated[bool, typer.Option("--gear", help="Say whether each person wears a helmet and a vest.")] = False,
    draw: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write annotated copies to this file or folder.")
    ] = None,
    aspect: Annotated[
        str | None, typer.Option(metavar="W:H", help="The picture's true shape, such as 16:9, before any rotation.")
    ] = None,
    rotation: Annotated[int, typer.Option(metavar="DEGREES", help="Turn it clockwise: 0, 90, 180 or 270.")] = 0,
) -> None:
    """Find objects in photos and videos, and print one line of JSON a frame."""
    view = _checked(View(aspect, rotation))
    files = list_media(paths)
    annotator = Annotator(draw, files) if draw else None
    detector = choices.load(min_score)
    if gear:
        check_finds_people([each.profile.label for each in detector.classifiers])
    failed = False
    with _progress() as progress:
        for path in progress.track(files, description="files", update_period=0.5):
            frames = search_file(path, detector, view)
            if gear:
                frames = judge_gear(frames, has_tracks=not choices.no_filter)
            try:
                _print_results(path, annotator.record(path, frames) if annotator else frames, progress)
            except InputError as error:
                logger.error("%s", error)
                failed = True
    raise typer.Exit(int(failed))


def _checked(view: View) -> View:
    if view.rotation not in get_args(Rotation):
        raise InputError("--rotation must be 0, 90, 180 or 270")
    try:
        if view.aspect is not None:
            ratio_of(view.aspect)
    except ValueError as error:
        raise InputError(f"--aspect: {error}") from None
    return view


def _progress() -> Progress:
    """A bar on standard error, unless the results themselves scroll by in the terminal."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
        disable=sys.stdout.isatty() or not sys.stderr.isatty(),
    )


def _print_results(path: Path, frames: Iterator[FileFrame], progress: Progress) -> None:
    task = None
    try:
        for _, result, video in frames:
            print(result.to_json(), flush=True)
            if video:
                task = progress.add_task(printable(path), total=video.frame_count) if task is None else task
                progress.advance(task)
    finally:
        if task is not None:
            progress.remove_task(task)
