"""Finds classifiers by name or by file."""

import functools
from collections.abc import Callable
from pathlib import Path

from detector.classifiers.fpdw import Fpdw
from detector.classifiers.hog import Hog
from detector.classifiers.person import Proposer
from detector.modelfile import ModelError, ModelFile, read_model
from detector.seam import Classifier

DEFAULT_MODEL = "person"
MODELS_DIR = Path(__file__).parent / "models"

# Classifiers whose weights come with a dependency.
_BUILT_IN: dict[str, Callable[[], Classifier]] = {"hog": Hog.from_opencv}
# Readers of model files, by kind. The second argument is the number of threads.
_KINDS: dict[str, Callable[[ModelFile, int], Classifier]] = {
    "cascade": lambda model, _: Fpdw.from_file(model),
    "network": Proposer.from_file,
}


def installed_models() -> list[str]:
    return sorted([*_BUILT_IN, *(path.stem for path in MODELS_DIR.glob("*.npz"))])


@functools.cache
def load_model(name: str, threads: int = 1) -> Classifier:
    """An installed model. `name` is never taken as a path."""
    if name not in installed_models():
        raise ModelError(f"no model is named {name!r}: choose from {', '.join(installed_models())}")
    return _BUILT_IN[name]() if name in _BUILT_IN else load_model_file(MODELS_DIR / f"{name}.npz", threads)


def load_model_file(path: Path, threads: int = 1) -> Classifier:
    model = read_model(path)
    if model.kind not in _KINDS:
        raise ModelError(f"{path} holds a model of the kind {model.kind!r}, which this release cannot run")
    try:
        return _KINDS[model.kind](model, threads)
    except KeyError as error:
        raise ModelError(f"{path} lacks the array {error}") from error
    except (ValueError, TypeError) as error:
        raise ModelError(f"cannot use the model {path}: {error}") from error
