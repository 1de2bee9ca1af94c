"""Our versions of both papers' tables and figures: `python -m benchmarks.papers docs/images [PART...]`."""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.papers import chu, face, gualdi, searches, support

PARTS = {
    "gualdi": gualdi.main,
    "face": lambda _: face.main(),
    "searches": lambda images: searches.main(images / "searches.png"),
    "support": lambda images: support.main(images / "support.png"),
    "chu": lambda _: chu.main(),
}


def main(images: Path, parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None) -> None:
    """Print the tables in Markdown, and write the plots in the folder IMAGES."""
    for part in parts or PARTS:
        PARTS[part](images)


typer.run(main)
