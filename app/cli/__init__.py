"""The `mspw` command. Each subcommand is one module."""

import logging
import os
import sys
from importlib.metadata import version
from typing import Annotated

# numpy and OpenCV each start a spinning BLAS thread a core when imported; our matrices are far too small to gain.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import typer

from app.cli.capacity import capacity
from app.cli.detect import detect
from app.cli.evaluate import evaluate
from app.cli.review import review
from app.cli.serve import serve
from app.cli.support import support
from app.cli.thresholds import thresholds
from app.cli.train import train
from app.compiling import compile_progress
from app.errors import InputError, StorageError
from detector.kernels import compiling
from detector.modelfile import ModelError

logger = logging.getLogger(__name__)

cli = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in serve, detect, review, evaluate, capacity, train, support, thresholds:
    cli.command()(command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"mspw {version('mspw')}")
        raise typer.Exit


@cli.callback()
def _describe(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    """Real-time person detection for construction sites, on a small box with no GPU."""


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake is one line on standard error."""
    logging.basicConfig(format="mspw: %(message)s", force=True)
    if sys.stderr.isatty():
        logging.getLogger("app.compiling").setLevel(logging.INFO)
        compiling.listeners = [compile_progress.note]
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        status: int | None = cli(arguments or ["--help"], standalone_mode=False)
    except typer.TyperException as error:
        logger.error("%s", error.format_message())
        return 2
    except (InputError, ModelError, StorageError, OSError) as error:
        logger.error("%s", error)
        return 1
    return status or 0
