"""A network in whole numbers: a grid of bytes for each of its values, and weights rounded so that errors cancel."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from detector.training.network.contract import GREY, PIXEL_UNIT
from detector.training.network.model import Conv, Enlarge, Network

_LEAST_RANGE = 0.3  # of the median channel's: one that the sample hardly stirs may be louder elsewhere
_DAMPING = 0.01  # of the inputs' mean variance
_MOST_PATCHES = 40_000


@dataclass(frozen=True)
class Grid:
    """In channel c, byte b stands for (b - zero) * step * scales[c].

    The runtime knows one step a value. The scales go into the weights on both sides, so that quiet channels use all
    eight bits too.
    """

    step: float
    zero: int
    scales: Tensor


class Filters(NamedTuple):
    """A convolution between two grids: whole weights, each filter's step, and whole biases."""

    weights: Tensor
    steps: Tensor
    biases: Tensor


class Quantised(NamedTuple):
    grids: list[Grid]
    filters: dict[int, Filters]
    """By the value that they make."""


@torch.no_grad()
def quantise(network: Network, canvases: Tensor) -> Quantised:
    """`canvases` are a sample of the network's input."""
    values = network.values(canvases)
    scales = _scales(network, values)
    grids, filters = [Grid(1 / PIXEL_UNIT, GREY, torch.ones(values[0].shape[1]))], {}
    for index, step in enumerate(network.steps, 1):
        source = step.inputs[0]
        grids.append(grids[source] if isinstance(step.operation, Enlarge) else _grid(values[index], scales[index]))
        if isinstance(step.operation, Conv):
            filters[index] = _filters(step.operation, values[source], grids[source], grids[index])
    return Quantised(grids, filters)


def _scales(network: Network, values: list[Tensor]) -> list[Tensor]:
    """The range of each channel of each value, relative to its widest. Values that are added share their ranges."""
    groups = [{index} for index in range(len(values))]
    for index, step in enumerate(network.steps, 1):
        if not isinstance(step.operation, Conv):
            sources = step.inputs[:1] if isinstance(step.operation, Enlarge) else step.inputs
            joined = groups[index].union(*(groups[source] for source in sources))
            groups = [joined if other in joined else group for other, group in enumerate(groups)]
    ranges = [value.abs().amax((0, 2, 3)) for value in values]
    relative = [each / each.max().clamp(min=1e-3) for each in ranges]
    shared = [torch.stack([relative[index] for index in group]).amax(0) for group in groups]
    return [each.clamp(min=max(_LEAST_RANGE * float(each.median()), 1e-3)) for each in shared]


def _grid(value: Tensor, scales: Tensor) -> Grid:
    """One that clips nothing of the sample, whose rare strong values are the objects."""
    scaled = value / scales[:, None, None]
    low, high = min(float(scaled.min()), 0.0), max(float(scaled.max()), 1e-3)
    return Grid((high - low) / 255, round(-255 * low / (high - low)), scales)


def _filters(conv: Conv, sample: Tensor, source: Grid, result: Grid) -> Filters:
    """Dense filters get 7 bits, since without VNNI x86 sums pairs of products in 16 bits, which 8 would overflow."""
    weight, bias = conv.folded()
    weight = weight * source.scales.view_as(conv.mean) / result.scales[:, None, None, None]
    sample = sample / source.scales[:, None, None]
    most = 127 if conv.depthwise else 63
    steps = weight.abs().amax((1, 2, 3)).clamp(min=1e-5) / most
    exact = weight / steps[:, None, None, None]
    whole = exact.round() if conv.depthwise else _rounded(exact, _patches(sample, conv), most)
    lost = ((exact - whole) * sample.mean((0, 2, 3)).view_as(conv.mean)).sum((1, 2, 3))
    biases = (bias / result.scales / steps + lost) / source.step
    return Filters(whole, steps, biases.round().clamp(-(2**30), 2**30))


def _patches(sample: Tensor, conv: Conv) -> Tensor:
    """Some of the inputs that a dense filter meets, one in each column."""
    size = conv.direction.shape[-1]
    stride = max(round((sample[:, 0].numel() / _MOST_PATCHES) ** 0.5), 1)
    return functional.unfold(sample, size, padding=size // 2, stride=stride).transpose(0, 1).flatten(1)


def _rounded(exact: Tensor, patches: Tensor, most: int) -> Tensor:
    """Round the weights of one input at a time, and let the later ones make up for it (Frantar et al., GPTQ, 2023)."""
    covariance = patches.cov().double()
    covariance.diagonal().add_(_DAMPING * covariance.diagonal().mean() + 1e-9)
    factor = torch.linalg.cholesky(covariance.inverse(), upper=True)
    weights = exact.flatten(1).double()
    for column, row in enumerate(factor):
        error = weights[:, column] - weights[:, column].round().clamp(-most, most)
        weights -= torch.outer(error, row / row[column])
    return weights.round().float().view_as(exact)
