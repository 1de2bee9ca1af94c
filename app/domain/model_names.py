"""The models that a service can run: those installed, and the files in its models folder."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from app.errors import InputError
from detector.catalog import installed_models, model_files


@dataclass(frozen=True)
class ModelNames:
    """A file is named by its whole name, as `car.xml`, and so hides no installed model. A name is never a path."""

    folder: Path

    def names(self) -> list[str]:
        return installed_models() + [path.name for path in model_files(self.folder)]

    def check(self, names: Iterable[str]) -> None:
        if (others := set(names) - set(installed_models())) and not others <= set(self.names()):
            raise InputError(f"no such model: choose from {', '.join(self.names())}")
