"""Trains the `person` model: `python -m detector.training.person DATA REPOSITORIES WORK OUT`.

Every stage keeps its result in WORK, so the same command resumes.
"""

import logging
from pathlib import Path

import typer

from detector.arrays import Bytes, Floats
from detector.modelfile import read_model, write_model
from detector.training.corpus import PUBLIC_SETS, Folders, PublicSet
from detector.training.network.held_out import HeldOut
from detector.training.progress import progress
from detector.training.sources import Photo
from detector.training.subject import Source, Subject
from detector.training.workspace import kept_arrays, workspace

PERSON = Subject(
    "person", 0.41, min_height=20, fall_share=0.07, plant_share=0.15, distant_share=0.42, still_cost=1.25, most_zoom=1.0
)
_STEPS = 29_500


def _source(public: PublicSet, folders: Folders, measuring: HeldOut, work: Path) -> Source:
    read = public.read(folders)[:: public.every]
    photos = [photo for photo in progress(read, public.name) if not measuring.holds(photo.read())]
    if public.teach:
        found = _found(photos, work / f"{public.name}-teacher.npz")
        photos = [public.teach(photo, rows) for photo, rows in zip(photos, found, strict=True)]
    cut_outs = _cut_outs(photos, public.cut_outs, work / f"{public.name}-cut-outs.npz") if public.cut_outs else []
    return Source(photos, public.object_share, public.background_share, cut_outs)


def _found(photos: list[Photo], kept: Path) -> list[Floats]:
    from detector.training.network.teacher import find

    found = kept_arrays(kept, lambda: {str(p.path): find(p.read(), "person") for p in progress(photos, "teacher")})
    return [found[str(photo.path)] for photo in photos]


def _cut_outs(photos: list[Photo], count: int, kept: Path) -> list[Bytes]:
    from detector.training.network.segmenter import cut_out

    return list(kept_arrays(kept, lambda: {str(i): each for i, each in enumerate(cut_out(photos, count))}).values())


def main(data: Path, repositories: Path, work: Path, out: Path, start: Path | None = None, steps: int = _STEPS) -> None:
    """Train on the sets under DATA and the checkouts under REPOSITORIES, and write the model file OUT.

    With --start, training goes on from the networks of that model file.
    """
    from detector.training.build import build_model  # PyTorch takes seconds to import.

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    trained = read_model(start).arrays if start else None
    work.mkdir(parents=True, exist_ok=True)
    folders, measuring = Folders(data.resolve(), repositories.resolve()), HeldOut(data)
    sources = [_source(public, folders, measuring, work) for public in PUBLIC_SETS]
    with workspace(work, PERSON, sources, steps) as folder:
        write_model(out, build_model(PERSON, sources, steps, folder, trained))


if __name__ == "__main__":
    typer.run(main)
