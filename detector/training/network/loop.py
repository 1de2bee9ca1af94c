"""The training loop, which resumes from its checkpoint."""

import copy
import logging
import time
from collections import deque
from pathlib import Path
from statistics import fmean

import numpy as np
import torch

from detector.files import whole_file
from detector.training.network.export import export, load_exported
from detector.training.network.loss import losses
from detector.training.network.model import Network
from detector.training.network.mosaic import Mosaics
from detector.training.network.optimiser import Optimiser
from detector.training.network.processor import fastest_float
from detector.training.network.sampler import Sampler
from detector.training.network.targets import BACKGROUND, assign
from detector.training.progress import progress

log = logging.getLogger(__name__)

_CANVASES = 12
_RATE, _BACKBONE_SHARE = 0.006, 0.4
_TUNING_SHARE = 0.7  # of that rate, for a network that is already trained
_BOX_WEIGHT = 1.5
_WARM_UP = 150  # steps
_AVERAGE_EVERY = 8
_SAVE_EVERY_S = 60.0


class Trainer:
    """The network, its running average and its optimiser."""

    def __init__(self, network: Network, sampler: Sampler, steps: int, checkpoint: Path, start: bytes | None) -> None:
        """`network` is new. `start` is an exported one like it, whose weights it takes over."""
        self._network, self._steps, self._checkpoint = network, steps, checkpoint
        saved = torch.load(checkpoint) if checkpoint.exists() else {}
        self._step: int = saved.get("step", 0)
        self._mosaics = Mosaics(sampler, self._step)  # a resumed run does not repeat its first batches
        if start:
            load_exported(network, start)
        network.standardise(self._sample(), is_trained=bool(start))
        self._average = copy.deepcopy(self._network).requires_grad_(False)
        self._optimiser = Optimiser(network, _RATE * (_TUNING_SHARE if start else 1), _BACKBONE_SHARE)
        self._parts = {
            "network": self._network,
            "average": self._average,
            "muon": self._optimiser,
            "adam": self._optimiser.adam,
        }
        if saved:
            log.info("resuming from step %d", self._step)
            for name, part in self._parts.items():
                part.load_state_dict(saved[name])

    def run(self) -> bytes:
        """Take the remaining steps, and return the network as an ONNX file."""
        recent, saved_at = deque[float](maxlen=100), time.monotonic()
        for _ in progress(range(self._steps), self._checkpoint.stem, self._step, lambda: f", loss {fmean(recent):.3f}"):
            recent.append(self._learn())
            if self._step % _AVERAGE_EVERY == 0 or self._step == self._steps:
                self._update_average()
            if time.monotonic() - saved_at > _SAVE_EVERY_S or self._step == self._steps:
                self._save()
                saved_at = time.monotonic()
        return export(self._average, self._sample())

    def _sample(self) -> torch.Tensor:
        return self._network.input_of(self._mosaics.batch(16).canvases)

    def _learn(self) -> float:
        """One step. Returns its loss."""
        batch = self._mosaics.batch(_CANVASES)
        cells = self._network(self._network.input_of(batch.canvases), fastest_float())
        found = cells.detach().numpy()
        targets = assign(found, batch)
        self._mosaics.mine(
            batch, np.where((targets.kind == BACKGROUND) & (targets.quality == 0), found[..., 0], -np.inf)
        )
        score_loss, box_loss = losses(cells, targets)
        loss = score_loss + _BOX_WEIGHT * box_loss
        self._network.zero_grad()
        loss.backward()
        # A short rise, then a straight fall.
        rise = min(1, (self._step + 1) / min(_WARM_UP, self._steps / 10))
        self._optimiser.step(rise * (1 - self._step / self._steps))
        self._step += 1
        return float(loss.item())

    @torch.no_grad()
    def _update_average(self) -> None:
        for average, current in zip(self._average.parameters(), self._network.parameters(), strict=True):
            average.lerp_(current, min(1, max(0.01, 80 / self._step)))

    def _save(self) -> None:
        with whole_file(self._checkpoint) as file:
            torch.save({"step": self._step} | {name: part.state_dict() for name, part in self._parts.items()}, file)
