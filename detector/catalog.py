"""Finds classifiers by name or by file. Each is imported when first asked for, which keeps start-up short."""

import functools
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import cast

from detector.modelfile import ModelError, first_bytes, read_model
from detector.seam import Classifier

DEFAULT_MODEL = "person"
MODELS_DIR = Path(__file__).parent / "models"
PLUG_IN_GROUP = "mspw.classifiers"

_SUFFIXES = (".npz", ".mat", ".xml")
_PACKAGE = "detector.classifiers"
# Classifiers whose weights come with a dependency.
_BUILT_IN = {"face": "haar:Haar.from_opencv", "hog": "hog:Hog.from_opencv"}
# Readers of model files, by kind.
_KINDS = {
    "cascade": "fpdw:Fpdw.from_file",
    "covariance": "covariance:Covariance.from_file",
    "dpm": "dpm:Dpm.from_file",
    "haar": "haar:Haar.from_file",
    "hog": "hog:Hog.from_file",
    "network": "network:NetworkModel.from_file",
    "two networks": "network:NetworkModel.from_file",
}
_THREADED_KINDS = {"network", "two networks"}


def installed_models() -> list[str]:
    return sorted({*_BUILT_IN, *_shipped(), *_plug_ins()})


@functools.cache
def load_model(name: str, threads: int = 1) -> Classifier:
    """An installed model. `name` is never taken as a path."""
    if name in _BUILT_IN:
        return _call(_BUILT_IN[name])
    if name in _shipped():
        return load_model_file(_shipped()[name], threads)
    if name in _plug_ins():
        return _load_plug_in(_plug_ins()[name])
    raise ModelError(f"no model is named {name!r}: choose from {', '.join(installed_models())}")


def model_files(folder: Path) -> list[Path]:
    """By name, without hidden files. A missing folder has none."""
    named = (path for path in folder.glob("[!.]*") if path.suffix.lower() in _SUFFIXES)
    return sorted(path for path in named if path.is_file())


def load_model_file(path: Path, threads: int = 1) -> Classifier:
    """An mspw model file, a Haar cascade, or a deformable part model in either published format."""
    match path.suffix.lower():
        case ".mat":
            return _call("dpm:read_mat", path)
        case ".xml":
            return _call("dpm:read_latentsvm" if b"<Model>" in first_bytes(path, 256) else "haar:read_haar", path)
    model = read_model(path)
    if model.kind not in _KINDS:
        raise ModelError(f"{path} holds a model of the kind {model.kind!r}, which this release cannot run")
    try:
        return _call(_KINDS[model.kind], model, *[threads] * (model.kind in _THREADED_KINDS))
    except KeyError as error:
        raise ModelError(f"{path} lacks the array {error}") from error
    except (ValueError, TypeError) as error:
        raise ModelError(f"cannot use the model {path}: {error}") from error


def load_models(model: str, threads: int = 1) -> list[Classifier]:
    """What a user may name: an installed model, a file, or every model file in a folder."""
    path = Path(model)
    if model in installed_models() or not (model and (path.suffix or path.exists())):
        return [load_model(model, threads)]
    files = model_files(path) if path.is_dir() else [path]
    if not files:
        raise ModelError(f"{path}: no model files in this folder")
    return [load_model_file(file, threads) for file in files]


def _call(name: str, *arguments: object) -> Classifier:
    return cast(Classifier, resolve_name(f"{_PACKAGE}.{name}")(*arguments))


@functools.cache
def _shipped() -> dict[str, Path]:
    return {path.stem: path for path in model_files(MODELS_DIR)}


@functools.cache
def _plug_ins() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=PLUG_IN_GROUP)}


def _load_plug_in(entry: EntryPoint) -> Classifier:
    try:
        classifier = entry.load()()
    except Exception as error:  # someone else's code
        raise ModelError(f"the plug-in {entry.name} ({entry.value}) failed to load: {error!r}") from error
    if not isinstance(classifier, Classifier):
        raise ModelError(f"the plug-in {entry.name} ({entry.value}) returned no classifier: see docs/plug-ins.md")
    return classifier
