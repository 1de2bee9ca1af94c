"""Checks on the files that a command will write, made before work that may take an hour."""

import importlib.util
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from app.errors import InputError
from app.media.files import printable

OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace what --out names.")]


def check_plot(file: Path) -> None:
    _check_writable(file, "--plot", (".png", ".svg", ".pdf"))
    if importlib.util.find_spec("matplotlib") is None:
        raise InputError("--plot needs matplotlib: install mspw with its `plot` extra")


def check_model_out(file: Path, overwrite: bool, *beside: str) -> None:
    """`beside` are the suffixes of the other files that go with it."""
    _check_writable(file, "--out", (".npz",))
    for each in file, *map(file.with_suffix, beside):
        if each.is_dir():
            raise InputError(f"{printable(each)} is a folder: choose another --out")
        if each.exists() and not overwrite:
            raise InputError(f"{printable(each)} exists: choose another --out, or pass --overwrite")


def _check_writable(file: Path, option: str, suffixes: Sequence[str]) -> None:
    if file.suffix.lower() not in suffixes:
        raise InputError(f"{option} needs a name that ends in {' or '.join(suffixes)}, not {file.name!r}")
    if not file.parent.is_dir():
        raise InputError(f"{printable(file.parent)}: no such folder for {option}")
    try:
        tempfile.NamedTemporaryFile(dir=file.parent, prefix=".mspw").close()
    except OSError as error:
        raise InputError(f"cannot write {printable(file)}: {error.strerror}") from None
