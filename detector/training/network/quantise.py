"""The choice of 8-bit grids for the network's values and weights."""

from dataclasses import dataclass

import torch
from torch import Tensor

from detector.training.network.contract import GREY, PIXEL_UNIT
from detector.training.network.model import Enlarge, Network


@dataclass(frozen=True)
class Grid:
    """Byte b stands for (b - zero) * step."""

    step: float
    zero: int

    def snap(self, x: Tensor) -> Tensor:
        return ((x / self.step).round() + self.zero).clamp(0, 255).sub(self.zero) * self.step


def integer_weights(weight: Tensor, *, depthwise: bool) -> tuple[Tensor, Tensor]:
    """Whole numbers, and each filter's step.

    Dense filters get 7 bits, since without VNNI x86 sums pairs of products in 16 bits, which 8 would overflow.
    """
    steps = weight.abs().amax((1, 2, 3)).clamp(min=1e-5) / (127 if depthwise else 63)
    return (weight / steps[:, None, None, None]).round(), steps


@torch.no_grad()
def calibrate(network: Network, canvases: Tensor) -> list[Grid]:
    """The grid of each of the network's values."""
    grids = [Grid(1 / PIXEL_UNIT, GREY)]
    for step, value in zip(network.steps, network.values(canvases)[1:], strict=True):
        grids.append(grids[step.inputs[0]] if isinstance(step.operation, Enlarge) else _best_grid(value))
    return grids


def _best_grid(value: Tensor) -> Grid:
    """Among grids that clip more or less, the one with the least squared error."""
    low, high = min(float(value.min()), 0.0), max(float(value.max()), 1e-3)
    flat = value.permute(0, 2, 3, 1).flatten()
    sample = flat[:: len(flat) // 400_000 | 1]
    zero = round(-255 * low / (high - low))
    grids = [Grid(share * (high - low) / 255, zero) for share in (1, 0.85, 0.7, 0.6, 0.5, 0.4, 0.3)]
    return min(grids, key=lambda grid: float((grid.snap(sample) - sample).square().mean()))
