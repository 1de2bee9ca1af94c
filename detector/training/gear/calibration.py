"""The thresholds of a trained network, and how its file scores on people whom it has not seen."""

from collections.abc import Sequence

import numpy as np
import torch

from detector.evaluation.gear import Tally
from detector.frame import Frame
from detector.gear import MIN_HEIGHT, GearNetwork, Header, Item, Thresholds, upper_body
from detector.training.gear.examples import Patch
from detector.training.gear.network import Network

ACCUSED_SHARE = 0.01  # of the wearers, at one look
PASSED_SHARE = {Item.HELMET: 0.01, Item.VEST: 0.05}  # of those without


def calibrate(network: Network, patches: Sequence[Patch]) -> Header:
    """Neither threshold crosses even odds."""
    patches = [patch for patch in patches if patch.height >= MIN_HEIGHT]
    crops = np.stack([upper_body(Frame(patch.read()), patch.person.box).rgb for patch in patches])
    with torch.no_grad():
        logits = torch.cat([network(part) for part in torch.from_numpy(crops).split(64)]).numpy()
    targets, thresholds = np.stack([patch.targets() for patch in patches]), {}
    for item, given, wanted in zip(Item, logits.T, targets.T, strict=True):
        thresholds[item] = Thresholds(
            worn_below=round(min(float(np.quantile(given[wanted == 1], PASSED_SHARE[item])), 0), 3),
            not_worn_above=round(max(float(np.quantile(given[wanted == 0], 1 - ACCUSED_SHARE)), 0), 3),
        )
    return Header(format_version=1, thresholds=thresholds)


def score_helmets(network: GearNetwork, patches: Sequence[Patch]) -> Tally:
    return Tally(
        (patch.person.labels[Item.HELMET].worn, network.judge(Frame(patch.read()), patch.person.box)[Item.HELMET])
        for patch in patches
    )
