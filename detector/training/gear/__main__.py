"""Trains the helmet and vest model: `python -m detector.training.gear DATA REPOSITORIES WORK OUT`."""

import logging
from pathlib import Path

import torch
import typer

from detector.gear import MIN_HEIGHT, GearNetwork
from detector.training.corpus import Folders
from detector.training.gear import people
from detector.training.gear.calibration import calibrate, score_helmets
from detector.training.gear.examples import cut_patches
from detector.training.gear.export import export
from detector.training.gear.network import train
from detector.training.gear.splits import Splits
from detector.training.network.held_out import HeldOut
from detector.training.network.processor import prepare_process

logger = logging.getLogger(__name__)

_STEPS = 3130


def main(data: Path, repositories: Path, work: Path, out: Path, steps: int = _STEPS) -> None:
    """Train on the sets under DATA and the checkouts under REPOSITORIES, and write the ONNX file OUT.

    WORK keeps the people whom the teacher finds.
    """
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.manual_seed(0)
    torch.set_num_threads(1)
    prepare_process()
    work.mkdir(parents=True, exist_ok=True)
    folders, measuring = Folders(data.resolve(), repositories.resolve()), HeldOut(data)
    splits = Splits.of(
        site=cut_patches(people.site_workers(folders), measuring),
        hard_hats=cut_patches(people.hard_hat_workers(folders, work), measuring),
        passers_by=cut_patches(people.passers_by(folders, work), measuring),
        everyday=cut_patches(people.everyday_people(folders), measuring),
    )
    network = train(splits.examples(), steps)
    export(network, calibrate(network, splits.calibrating()), out)
    kept_back = [patch for patch in splits.hard_hats.measured if patch.height >= MIN_HEIGHT]
    logger.info(
        "bare heads in the photos kept back: %s", score_helmets(GearNetwork(out.read_bytes()), kept_back).cells()
    )


if __name__ == "__main__":
    typer.run(main)
