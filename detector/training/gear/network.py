"""MobileNetV4-Conv-Small with one logit an item, and its training loop."""

import logging

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from detector.gear import Item
from detector.training.gear.examples import UNLABELLED, Examples
from detector.training.network.model import BACKBONE

logger = logging.getLogger(__name__)

_BATCH = 32
_PEAK_RATE = 8e-4
_SMOOTHING = 0.03  # some labels are wrong


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        backbone = timm.create_model(BACKBONE, pretrained=True)
        self.register_buffer("mean", 255 * torch.tensor(backbone.pretrained_cfg["mean"]))
        self.register_buffer("deviation", 255 * torch.tensor(backbone.pretrained_cfg["std"]))
        # The first layers see the most pixels and have the least to learn.
        self.frozen = nn.Sequential(backbone.conv_stem, backbone.bn1, *backbone.blocks[:2]).requires_grad_(False)
        self.tuned = nn.Sequential(*backbone.blocks[2:])
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(backbone.num_features, len(Item)))

    def forward(self, pixels: Tensor) -> Tensor:
        """RGB bytes (n, height, width, 3) to logits of "not worn" (n, items)."""
        x = ((pixels.float() - self.mean) / self.deviation).permute(0, 3, 1, 2)
        return self.head(self.tuned(self.frozen(x)).mean((2, 3)))


def train(examples: Examples, steps: int) -> Network:
    network = Network()
    network.to(memory_format=torch.channels_last)
    tuned = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(tuned, weight_decay=0.05, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, _PEAK_RATE, total_steps=steps, pct_start=0.08)
    running = 0.7
    for step in range(steps):
        pixels, targets = map(torch.from_numpy, examples.batch(_BATCH))
        with torch.autocast("cpu", torch.bfloat16):
            loss = _loss(network(pixels).float(), targets)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        rates.step()
        running += 0.05 * (loss.item() - running)
        if step % 100 == 0:
            logger.info("step %d of %d: loss %.3f", step, steps, running)
    network.eval()
    return network


def _loss(logits: Tensor, targets: Tensor) -> Tensor:
    known = targets != UNLABELLED
    return functional.binary_cross_entropy_with_logits(logits[known], targets[known].clamp(_SMOOTHING, 1 - _SMOOTHING))
