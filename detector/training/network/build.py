"""From labelled photos to the network's ONNX file. Every stage keeps its result, so a second call resumes."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import cv2
import torch

from detector.arrays import Floats
from detector.training.network import teacher
from detector.training.network.album import Picture, read_album, write_album
from detector.training.network.corpus import SOURCES, Folders, Source, with_teacher
from detector.training.network.export import export
from detector.training.network.held_out import HeldOut
from detector.training.network.loop import Recipe, Trainer
from detector.training.network.mosaic import Mosaics
from detector.training.network.quantise import calibrate

log = logging.getLogger(__name__)

_held_out = cache(HeldOut)


def build_network(folders: Folders, recipe: Recipe, decoys_in: Callable[[Picture], Floats]) -> Path:
    """Train the network, and return its int8 ONNX file in `folders.work`. `float.onnx` is written beside it.

    `decoys_in` is first called once all the albums are on disk.
    """
    cv2.setNumThreads(0)
    torch.set_flush_denormal(True)
    albums = [(source, _album(source, folders)) for source in SOURCES]
    albums = [(source, [replace(each, decoys=decoys_in(each)) for each in album]) for source, album in albums]
    log.info("%d decoys", sum(len(each.decoys) for _, album in albums for each in album))
    mosaics = partial(Mosaics, albums)
    trainer = Trainer(recipe, folders.work / "checkpoint.pt", mosaics)
    trainer.run()
    export(trainer.average, folders.work / "float.onnx")
    out = folders.work / "int8.onnx"
    export(trainer.average, out, calibrate(trainer.average, torch.from_numpy(mosaics(0).batch(16).canvases)))
    return out


def _album(source: Source, folders: Folders) -> list[Picture]:
    photos = source.read(folders)
    file = folders.work / "albums" / f"{source.name}.pixels"
    if not file.exists():
        write_album(photos, _held_out(folders.data).holds, file)
    if source.taught:
        labels = folders.work / "teacher" / f"{source.name}.json"
        if not labels.exists():
            teacher.label(photos, labels)
        photos = with_teacher(photos, labels)
    album = read_album(photos, file)
    log.info("%s: %d photos, %d people", source.name, len(album), sum(len(picture.photo.boxes) for picture in album))
    return album
