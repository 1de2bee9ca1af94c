"""How a shipped model is made from public sets. Every stage keeps its result in a folder, so a second run resumes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from detector.arrays import Bytes, Floats
from detector.modelfile import ModelFile
from detector.training.corpus import Folders, PublicSet
from detector.training.network.held_out import HeldOut
from detector.training.progress import progress
from detector.training.sources import Photo
from detector.training.subject import Source, Subject
from detector.training.workspace import Arrays, kept_arrays, workspace


@dataclass(frozen=True)
class Recipe:
    subject: Subject
    find: Callable[[Bytes], Floats]
    """The teacher's rows of box and score for a photo."""
    folders: Folders
    work: Path

    def photos(self, public: PublicSet) -> list[Photo]:
        """Those of a set that are used, with what the teacher adds to their labels."""
        return self.taught(public, self.allowed(public.read(self.folders)[:: public.every], public.name))

    def allowed(self, photos: Sequence[Photo], name: str) -> list[Photo]:
        """Those that are no copy of a measuring picture."""
        return [photo for photo in progress(photos, name) if not self._measuring.holds(photo.read())]

    def taught(self, public: PublicSet, photos: list[Photo]) -> list[Photo]:
        if not public.teach:
            return photos
        found = self.for_each(photos, f"{public.name}-teacher", self.find)
        return [public.teach(photo, rows) for photo, rows in zip(photos, found, strict=True)]

    def for_each(self, photos: Sequence[Photo], stage: str, measure: Callable[[Bytes], Floats]) -> list[Floats]:
        """What `measure` gives for each photo, kept under the name of the `stage`."""
        kept = kept_arrays(self._file(stage), lambda: {str(p.path): measure(p.read()) for p in progress(photos, stage)})
        return [kept[str(photo.path)] for photo in photos]

    def source(self, public: PublicSet, photos: list[Photo]) -> Source:
        def cut() -> dict[str, Bytes]:
            from detector.training.network.segmenter import cut_out

            return {str(i): each for i, each in enumerate(cut_out(photos, public.cut_outs, self.subject.figures))}

        cut_outs = kept_arrays(self._file(f"{public.name}-cut-outs"), cut).values() if public.cut_outs else []
        return Source(photos, public.object_share, public.background_share, list(cut_outs))

    def train(self, sources: Sequence[Source], steps: int, start: Arrays | None) -> ModelFile:
        from detector.training.build import build_model  # PyTorch takes seconds to import.

        with workspace(self.work, self.subject, sources, steps) as folder:
            return build_model(self.subject, sources, steps, folder, start)

    def _file(self, stage: str) -> Path:
        self.work.mkdir(parents=True, exist_ok=True)
        return self.work / f"{stage}.npz"

    @cached_property
    def _measuring(self) -> HeldOut:
        return HeldOut(self.folders.data)
