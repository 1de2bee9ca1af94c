"""Trains the `person` model: `python -m detector.training.person DATA REPOSITORIES WORK OUT`.

Every stage keeps its result in WORK, so the same command resumes.
"""

import json
import logging
from pathlib import Path

import numpy as np
import typer

from detector.files import whole_file
from detector.modelfile import write_model
from detector.training.corpus import PUBLIC_SETS, Folders, PublicSet, add_found
from detector.training.network.held_out import HeldOut
from detector.training.progress import progress
from detector.training.sources import Photo
from detector.training.subject import Source, Subject
from detector.training.workspace import workspace

PERSON = Subject("person", aspect=0.41, fall_share=0.07, plant_share=0.22, most_zoom=0.85)
_STEPS = 39_000


def _source(public: PublicSet, folders: Folders, measuring: HeldOut, work: Path) -> Source:
    photos = [photo for photo in progress(public.read(folders), public.name) if not measuring.holds(photo.read())]
    if public.taught:
        photos = _taught(photos, work / f"{public.name}-teacher.json")
    return Source(photos, public.object_share, public.background_share, public.copies)


def _taught(photos: list[Photo], kept: Path) -> list[Photo]:
    from detector.training.network import teacher

    if not kept.exists():
        rows = {str(photo.path): teacher.find(photo.read(), "person").tolist() for photo in progress(photos, "teacher")}
        kept.parent.mkdir(parents=True, exist_ok=True)
        with whole_file(kept) as file:
            file.write(json.dumps(rows).encode())
    found = json.loads(kept.read_bytes())
    return [add_found(photo, np.array(found[str(photo.path)], np.float32).reshape(-1, 5)) for photo in photos]


def main(data: Path, repositories: Path, work: Path, out: Path) -> None:
    """Train on the sets under DATA and the checkouts under REPOSITORIES, and write the model file OUT."""
    from detector.training.build import build_model  # Only this and the teacher need PyTorch.

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    folders, measuring = Folders(data.resolve(), repositories.resolve()), HeldOut(data)
    sources = [_source(public, folders, measuring, work) for public in PUBLIC_SETS]
    with workspace(work, PERSON, sources, _STEPS) as folder:
        write_model(out, build_model(PERSON, sources, _STEPS, folder))


if __name__ == "__main__":
    typer.run(main)
