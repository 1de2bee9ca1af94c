"""Trains the network alone: `python -m detector.training.network DATA REPOSITORIES WORK`."""

import argparse
import logging
from pathlib import Path

from detector.training.network.build import build_network
from detector.training.network.corpus import Folders
from detector.training.network.loop import Recipe


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the person model's network, or resume its training.")
    parser.add_argument("data", type=Path, help="the labelled sets")
    parser.add_argument("repositories", type=Path, help="checkouts of the repositories that the model's card lists")
    parser.add_argument("work", type=Path, help="a folder for decoded photos, checkpoints and the result")
    parser.add_argument("--steps", type=int, default=Recipe.steps)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    print(build_network(Folders(arguments.data, arguments.repositories, arguments.work), Recipe(steps=arguments.steps)))


if __name__ == "__main__":
    main()
