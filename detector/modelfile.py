"""The model file: a zip of .npy arrays with a JSON header. Reading one cannot run code."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from detector.files import whole_file
from detector.seam import Profile

FORMAT_VERSION = 1
MAX_BYTES = 256 << 20


class ModelError(ValueError):
    """A model is unknown, unreadable or malformed."""


class _Version(BaseModel):
    format_version: int


class _Header(_Version):
    kind: str
    profile: Profile


class ModelFile(NamedTuple):
    kind: str  # which classifier reads the arrays
    profile: Profile
    arrays: Mapping[str, NDArray[Any]]


@runtime_checkable
class Storable(Protocol):
    """A classifier whose weights come from elsewhere, and can be kept as a model file."""

    def to_file(self) -> ModelFile: ...


def write_model(path: Path, model: ModelFile) -> None:
    header = _Header(format_version=FORMAT_VERSION, kind=model.kind, profile=model.profile)
    with whole_file(path) as file:
        np.savez_compressed(file, allow_pickle=False, header=np.array(header.model_dump_json()), **model.arrays)


def read_model(path: Path) -> ModelFile:
    try:
        arrays = _read_arrays(path)
        text = str(arrays.pop("header"))
        if (version := _Version.model_validate_json(text).format_version) != FORMAT_VERSION:
            raise ValueError(f"it has format {version}, and this release reads format {FORMAT_VERSION}")
        header = _Header.model_validate_json(text)
        for name, array in arrays.items():
            if array.dtype.kind == "f" and np.isnan(array).any():
                raise ValueError(f"its array {name!r} holds a value that is not a finite number")
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "text"
        raise ModelError(f"{path} has a faulty header: {place}: {problem['msg']}") from error
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror or error}") from error
    except (ValueError, MemoryError) as error:
        raise ModelError(f"cannot use the model {path}: {error}") from error
    except Exception as error:  # the zip, deflate and .npy readers each have errors of their own
        raise ModelError(f"{path} is damaged or is not an mspw model file") from error
    return ModelFile(header.kind, header.profile, arrays)


def first_bytes(path: Path, count: int) -> bytes:
    """At most `count` bytes of a model in someone else's format."""
    try:
        with path.open("rb") as file:
            return file.read(count)
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror or error}") from error


def _read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES >> 20} MiB")
        return {
            name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
            for name in archive.namelist()
        }
