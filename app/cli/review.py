"""`mspw review`."""

import logging
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from app.cli.inputs import list_media
from app.cli.serve import WorkersOption, default_workers
from app.errors import InputError
from app.media.files import PHOTO_SUFFIXES, printable

logger = logging.getLogger(__name__)


def review(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO", help="Recordings, and folders of them.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder for the page and its clips.")],
    rules: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Zones and lines, in JSON or YAML.  [default: anywhere]"),
    ] = None,
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="When the first began, such as '2027-01-04 22:30'.")
    ] = None,
    workers: WorkersOption = None,
) -> None:
    """Run rules over recordings at full speed, and write a page of incidents. Nobody is alerted."""
    from app.review.page import PAGE  # here, so that the other commands start sooner
    from app.review.reviewing import Reviewer
    from app.review.rules_file import read_rules

    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{printable(out)} is not an empty folder: choose another --out")
    if not (paths := [path for path in list_media(videos) if path.suffix.lower() not in PHOTO_SUFFIXES]):
        raise InputError("there is no video among those files; photos are for `mspw detect`")
    checked = read_rules(rules)
    started = _moment(start, checked.site.zone) if start else None
    out.mkdir(parents=True, exist_ok=True)
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, refresh_per_second=2, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("starting")

        def show(stage: str, total: float, done: float) -> None:
            bar.update(task, description=stage, completed=done, total=total)

        reviewer = Reviewer(checked, rules.parent if rules else Path(), workers or default_workers(), show)
        found = reviewer.review(paths, started, out)
    for failure in found.failures:
        logger.error("%s", failure)
    print(f"{found.count} incident{'s' * (found.count != 1)}: {printable(out / PAGE)}")
    raise typer.Exit(int(bool(found.failures)))


def _moment(text: str, zone: ZoneInfo | None) -> datetime:
    """In UTC, so that adding seconds to it is right across a change of the clocks."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(f"--start needs a date and a time, such as '2027-01-04 22:30', not {text!r}") from None
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
