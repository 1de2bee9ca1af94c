"""The models that a worker process has loaded."""

import threading
from collections.abc import Iterable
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
        names = list(dict.fromkeys(names))
        ModelNames(self.folder).check(names)
        try:
            return [self._ready(name, options) for name in names]
        except ModelError as error:
            raise InputError(str(error).replace(f"{self.folder}/", "")) from None

    def _ready(self, name: str, options: SearchOptions) -> Classifier:
        file = None if name in installed_models() else self.folder / name
        modified_ns = file.stat().st_mtime_ns if file else 0
        use = options.search, options.brief, options.detect_every > 1
        loaded = self._loaded.get(name)
        if loaded and loaded.modified_ns == modified_ns and use in loaded.warm_for:
            return loaded.classifier
        with self._loading:
            if not (loaded := self._loaded.get(name)) or loaded.modified_ns != modified_ns:
                loaded = _Loaded(load_model_file(file) if file else load_model(name), modified_ns, set())
                self._loaded[name] = loaded
            if use not in loaded.warm_for:
                warm_up([loaded.classifier], options)
                loaded.warm_for.add(use)
        return loaded.classifier
