"""The models of a worker process."""

import threading
from collections.abc import Iterable

from numba.core import event

from detector.catalog import load_model
from detector.seam import Classifier
from tracking.pipeline import warm_up

_loading = threading.Lock()
_warm: dict[str, Classifier] = {}


def ready_models(names: Iterable[str]) -> list[Classifier]:
    """Installed models, with their kernels compiled."""
    return [_warm.get(name) or _load(name) for name in dict.fromkeys(names)]


def _load(name: str) -> Classifier:
    with _loading:
        classifier = load_model(name)
        if name not in _warm:
            warm_up([classifier])
        return _warm.setdefault(name, classifier)


class CompileWatch(event.Listener):  # type: ignore[misc]
    """Knows whether numba is compiling, which can take long enough to be mistaken for a hang."""

    def __init__(self) -> None:
        self.depth = 0
        event.register("numba:compile", self)

    def on_start(self, _: object) -> None:
        self.depth += 1

    def on_end(self, _: object) -> None:
        self.depth -= 1
