"""The published formats, as classifiers."""

from collections.abc import Callable
from pathlib import Path

from detector.classifiers.dpm.latentsvm import parse_latentsvm
from detector.classifiers.dpm.matlab import parse_mat
from detector.classifiers.dpm.model import Dpm
from detector.classifiers.dpm.star import Published
from detector.modelfile import ModelError, first_bytes

MAX_BYTES = 16 << 20


def read_mat(path: Path) -> Dpm:
    """A model of voc-release5."""
    return _read(path, parse_mat)


def read_latentsvm(path: Path) -> Dpm:
    """A model in the XML of OpenCV 2. It holds no label, so the file's name is that."""
    return _read(path, lambda content: parse_latentsvm(content, path.stem))


def _read(path: Path, parse: Callable[[bytes], Published]) -> Dpm:
    content = first_bytes(path, MAX_BYTES + 1)
    try:
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES >> 20} MiB")
        return Dpm.from_published(parse(content))
    except ValueError as error:
        raise ModelError(f"cannot use {path} as a deformable part model: {error}") from error
