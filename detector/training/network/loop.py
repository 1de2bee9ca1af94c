"""The training loop, which resumes from its checkpoint."""

import copy
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from detector.training.network.loss import losses
from detector.training.network.model import Network
from detector.training.network.mosaic import Mosaics
from detector.training.network.optimiser import Optimiser
from detector.training.network.targets import BACKGROUND, assign

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    steps: int = 39_000
    canvases: int = 12
    rate: float = 0.006
    backbone_share: float = 0.4
    box_weight: float = 1.5
    warm_up: int = 150
    save_every: int = 500

    def share(self, step: int) -> float:
        """The learning rate as a share of its peak: a short rise, then a straight fall."""
        return min(1, (step + 1) / self.warm_up) * (1 - step / self.steps)


class Trainer:
    """The network, its running average and its optimiser."""

    def __init__(self, recipe: Recipe, checkpoint: Path, mosaics: Callable[[int], Mosaics]) -> None:
        """`mosaics` takes a seed, so that a resumed run does not repeat its first batches."""
        self.recipe, self._checkpoint = recipe, checkpoint
        saved = torch.load(checkpoint) if checkpoint.exists() else {}
        self.step: int = saved.get("step", 0)
        self.mosaics = mosaics(self.step)
        torch.manual_seed(0)
        self.network = Network(pretrained=not saved)
        self.network.standardise(torch.from_numpy(self.mosaics.batch(16).canvases))
        self.average = copy.deepcopy(self.network).requires_grad_(False)
        self._optimiser = Optimiser(self.network, recipe.rate, recipe.backbone_share)
        self._parts = {
            "network": self.network,
            "average": self.average,
            "muon": self._optimiser,
            "adam": self._optimiser.adam,
        }
        if saved:
            for name, part in self._parts.items():
                part.load_state_dict(saved[name])

    def run(self) -> None:
        while self.step < self.recipe.steps:
            count = min(self.recipe.save_every, self.recipe.steps - self.step)
            score_loss, box_loss = np.mean([self.learn() for _ in range(count)], axis=0)
            log.info(
                "step %d of %d: score loss %.4f, box loss %.4f", self.step, self.recipe.steps, score_loss, box_loss
            )
            self._save()

    def learn(self) -> tuple[float, float]:
        """One step. Returns its score loss and its box loss."""
        batch = self.mosaics.batch(self.recipe.canvases)
        cells = self.network(torch.from_numpy(batch.canvases), torch.bfloat16)
        found = cells.detach().numpy()
        targets = assign(found, batch)
        self.mosaics.mine(
            batch, np.where((targets.kind == BACKGROUND) & (targets.quality == 0), found[..., 0], -np.inf)
        )
        score_loss, box_loss = losses(cells, targets)
        self.network.zero_grad()
        (score_loss + self.recipe.box_weight * box_loss).backward()
        self._optimiser.step(self.recipe.share(self.step))
        self.step += 1
        if self.step % 8 == 0:
            self._update_average()
        return score_loss.item(), box_loss.item()

    @torch.no_grad()
    def _update_average(self) -> None:
        for average, current in zip(self.average.parameters(), self.network.parameters(), strict=True):
            average.lerp_(current, min(1, max(0.01, 80 / self.step)))

    def _save(self) -> None:
        partial = self._checkpoint.with_suffix(".partial")
        torch.save({"step": self.step} | {name: part.state_dict() for name, part in self._parts.items()}, partial)
        partial.replace(self._checkpoint)
