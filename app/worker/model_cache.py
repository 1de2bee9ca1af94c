"""The models that a worker process has loaded."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from app.domain.model_names import ModelNames
from app.errors import InputError
from detector.catalog import installed_models, load_model, load_model_file
from detector.modelfile import ModelError
from detector.options import SearchOptions
from detector.seam import Classifier
from tracking.pipeline import warm_up


class _Loaded(NamedTuple):
    classifier: Classifier
    modified_ns: int
    warm_for: set[tuple[object, ...]]


class ModelCache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._loading = threading.Lock()
        self._loaded: dict[str, _Loaded] = {}

    def ready(self, names: Iterable[str], options: SearchOptions) -> list[Classifier]:
        """With the kernels that `options` need compiled. A file that has changed is read again."""
        with self._plain_errors():
            return [self._warm(self._load(name), options) for name in self._checked(names)]

    def labels(self, names: Iterable[str]) -> set[str]:
        with self._plain_errors():
            return {self._load(name).classifier.profile.label for name in self._checked(names)}

    def _checked(self, names: Iterable[str]) -> list[str]:
        ModelNames(self.folder).check(names := list(dict.fromkeys(names)))
        return names

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            raise InputError(str(error).replace(f"{self.folder}/", "")) from None

    def _load(self, name: str) -> _Loaded:
        file = None if name in installed_models() else self.folder / name
        modified_ns = file.stat().st_mtime_ns if file else 0
        if (loaded := self._loaded.get(name)) and loaded.modified_ns == modified_ns:
            return loaded
        with self._loading:
            if not (loaded := self._loaded.get(name)) or loaded.modified_ns != modified_ns:
                loaded = _Loaded(load_model_file(file) if file else load_model(name), modified_ns, set())
                self._loaded[name] = loaded
            return loaded

    def _warm(self, loaded: _Loaded, options: SearchOptions) -> Classifier:
        use = options.search, options.brief, options.detect_every > 1
        if use not in loaded.warm_for:
            with self._loading:
                if use not in loaded.warm_for:
                    warm_up([loaded.classifier], options)
                    loaded.warm_for.add(use)
        return loaded.classifier
