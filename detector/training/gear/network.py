"""MobileNetV4-Conv-Small with one logit an item, and its training loop."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from statistics import fmean

import torch
from torch import Tensor, nn
from torch.nn import functional

from detector.gear import CROP_HEIGHT, CROP_WIDTH, Item
from detector.training.gear.examples import UNLABELLED, Examples
from detector.training.network.model import load_backbone
from detector.training.network.processor import fastest_float
from detector.training.progress import progress

_BATCH = 32
_STRIDE = 32
_PEAK_RATE = 1e-3
_SMOOTHING = 0.02  # some labels are wrong


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        backbone = load_backbone(pretrained=True)
        self.register_buffer("mean", 255 * torch.tensor(backbone.pretrained_cfg["mean"]))
        self.register_buffer("deviation", 255 * torch.tensor(backbone.pretrained_cfg["std"]))
        # The first layers see the most pixels and have the least to learn.
        self.frozen = nn.Sequential(backbone.conv_stem, backbone.bn1, *backbone.blocks[:1]).requires_grad_(False)
        self.tuned = nn.Sequential(*backbone.blocks[1:])
        # Each cell gives a logit and a weight for each item. Its place counts, since a crop may hold others' heads.
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Conv2d(backbone.num_features, 2 * len(Item), 1))
        self.places = nn.Parameter(torch.zeros(len(Item), CROP_HEIGHT // _STRIDE, CROP_WIDTH // _STRIDE))
        self.places.data[list(Item).index(Item.HELMET), 0] = 2

    def forward(self, pixels: Tensor) -> Tensor:
        """RGB bytes (n, height, width, 3) to logits of "not worn" (n, items)."""
        x = ((pixels.float() - self.mean) / self.deviation).permute(0, 3, 1, 2)
        logits, weights = self.head(self.tuned(self.frozen(x))).float().split(len(Item), 1)
        return (logits.flatten(2) * (weights + self.places).flatten(2).softmax(2)).sum(2)


def train(examples: Examples, steps: int) -> Network:
    network = Network()
    network.to(memory_format=torch.channels_last)
    network.frozen.eval()
    with _quick_gradients(network.tuned):
        tuned = [parameter for parameter in network.parameters() if parameter.requires_grad]
        optimiser = torch.optim.AdamW(tuned, weight_decay=0.05, fused=True)
        rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, _PEAK_RATE, total_steps=steps, pct_start=0.08)
        losses = deque[float](maxlen=100)
        for _ in progress(range(steps), "training", detail=lambda: f", loss {fmean(losses):.3f}"):
            pixels, targets = map(torch.from_numpy, examples.batch(_BATCH))
            with torch.autocast("cpu", torch.bfloat16, enabled=fastest_float() == torch.bfloat16):
                loss = _loss(network(pixels), targets)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            rates.step()
            losses.append(loss.item())
    network.eval()
    return network


@contextmanager
def _quick_gradients(layers: nn.Module) -> Iterator[None]:
    """oneDNN's gradients of depthwise filters would triple the cost of a step.

    So those filters stay as they are, and the strided ones filter everywhere and are then thinned.
    """
    with ExitStack() as undo:
        for layer in layers.modules():
            if isinstance(layer, nn.Conv2d) and layer.groups > 1:
                layer.requires_grad_(False)
                if layer.stride == (2, 2):
                    layer.stride = 1, 1
                    undo.callback(setattr, layer, "stride", (2, 2))
                    undo.enter_context(layer.register_forward_hook(lambda _layer, _inputs, out: out[:, :, ::2, ::2]))
        yield


def _loss(logits: Tensor, targets: Tensor) -> Tensor:
    known = targets != UNLABELLED
    return functional.binary_cross_entropy_with_logits(logits[known], targets[known].clamp(_SMOOTHING, 1 - _SMOOTHING))
