"""`python -m detector.training.gear SET_DIR OUT.onnx`."""

import argparse
import logging
import zlib
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch

from detector.arrays import Floats
from detector.evaluation.gear import Wearer, read_wearers
from detector.frame import Frame
from detector.gear import MIN_HEIGHT, Header, Item, Thresholds, upper_body
from detector.training.gear.examples import Examples, Patch, cut_patches
from detector.training.gear.export import export
from detector.training.gear.network import Network, train
from detector.training.network.held_out import HeldOut
from detector.training.sources import Photo, as_boxes

logger = logging.getLogger(__name__)

HELD_OUT_ONE_IN = 5
ACCUSED_SHARE = 0.01  # of held-out wearers, at one look


def usable_wearers(folder: Path) -> list[Wearer]:
    """Those with a label and enough pixels, less any in a photo that a measuring set beside `folder` also has."""
    wearers = [each for each in read_wearers(folder) if each.labels and each.box[3] - each.box[1] >= MIN_HEIGHT]
    measuring, photos = HeldOut(folder.parent), {each.photo for each in wearers}
    copies = {path for path in photos if measuring.holds(Photo(path, as_boxes([]), as_boxes([])).read())}
    logger.info("left out as copies: %s", ", ".join(sorted(path.name for path in copies)) or "none")
    return [each for each in wearers if each.photo not in copies]


def is_held_out(wearer: Wearer) -> bool:
    """By the photo's name without its suffix, which differs between copies of one photo."""
    return zlib.crc32(wearer.photo.stem.rsplit("-", 1)[0].encode()) % HELD_OUT_ONE_IN == 0


def calibrate(network: Network, patches: Sequence[Patch]) -> Header:
    crops = np.stack([upper_body(Frame(patch.rgb), patch.box).rgb for patch in patches])
    with torch.no_grad():
        logits = torch.cat([network(part) for part in torch.from_numpy(crops).split(64)]).numpy()
    targets = np.stack([patch.targets() for patch in patches])
    thresholds = {item: _thresholds(item, logits[:, i], targets[:, i]) for i, item in enumerate(Item)}
    return Header(format_version=1, thresholds=thresholds)


def _thresholds(item: Item, logits: Floats, targets: Floats) -> Thresholds:
    worn, not_worn = logits[targets == 0], logits[targets == 1]
    threshold = max(float(np.quantile(worn, 1 - ACCUSED_SHARE)), 0.0)
    counts = (not_worn > threshold).sum(), len(not_worn), (worn > threshold).sum(), len(worn)
    logger.info("%s, held out, above %.2f: %d of %d without, and %d of %d with", item, threshold, *counts)
    return Thresholds(worn_below=0, not_worn_above=round(threshold, 3))


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the helmet and vest network.")
    parser.add_argument("set", type=Path, help="COCO labels: person, helmet, no-helmet, vest and no-vest")
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=1100)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.manual_seed(0)
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    wearers = usable_wearers(arguments.set)
    network = train(Examples(cut_patches([each for each in wearers if not is_held_out(each)]), 0), arguments.steps)
    export(network, calibrate(network, cut_patches(list(filter(is_held_out, wearers)))), arguments.out)


if __name__ == "__main__":
    main()
