"""The two networks, each a flat list of steps that ends in a dense head at stride 8."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from detector.arrays import Bytes
from detector.classifiers.network.blocks import BLOCK, CHANNELS, fill_blocks
from detector.frame import Frame
from detector.modelfile import ModelError
from detector.training.network.contract import GREY, PIXEL_UNIT, READOUT_UNITS

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
_SCORE_PRIOR = -4.0


def load_backbone(*, pretrained: bool) -> nn.Module:
    """Its ImageNet weights are downloaded once, into Hugging Face's cache."""
    try:
        return timm.create_model(BACKBONE, pretrained=pretrained)
    except Exception as error:  # the hub, its HTTP client and the file's reader each have errors of their own
        cause = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        raise ModelError(f"cannot get the starting weights timm/{BACKBONE} from huggingface.co ({cause})") from error


class Conv(nn.Module):
    """A convolution whose parameters are measured against fixed statistics of its input.

    That conditions the problem as batch normalisation does, but costs nothing for each pixel.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, weight: Tensor, bias: Tensor, *, stride: int = 1, depthwise: bool = False, relu: bool = True):
        super().__init__()
        self.stride, self.relu, self.depthwise = stride, relu, depthwise
        self.direction = nn.Parameter(weight.detach().clone())
        self.log_gain = nn.Parameter(torch.zeros(len(weight)))
        self.shift = nn.Parameter(bias.detach().clone())
        shape = (len(weight), 1, 1, 1) if depthwise else (1, weight.shape[1], 1, 1)
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("deviation", torch.ones(shape))

    def folded(self) -> tuple[Tensor, Tensor]:
        """The plain weight and bias."""
        gain = self.log_gain.exp()
        weight = self.direction * (gain[:, None, None, None] / self.deviation)
        return weight, gain * self.shift - (weight * self.mean).sum((1, 2, 3))

    @torch.no_grad()
    def measure(self, sample: Tensor) -> None:
        """Adopt the statistics of `sample`, which suits a random convolution to its input."""
        deviation = sample.std((0, 2, 3))
        self.mean.copy_(sample.mean((0, 2, 3)).view_as(self.mean))
        self.deviation.copy_(deviation.clamp(min=0.3 * deviation.mean()).view_as(self.mean))

    @torch.no_grad()
    def standardise(self, sample: Tensor) -> None:
        """Adopt the statistics of `sample` and give each filter unit length, without changing the function."""
        weight, bias = self.folded()
        self.measure(sample)
        lengths = (weight * self.deviation).flatten(1).norm(dim=1)
        gain = lengths.clamp(min=0.1 * lengths.mean())
        self.log_gain.copy_(gain.log())
        self.direction.copy_(weight * self.deviation / gain[:, None, None, None])
        self.shift.copy_((bias + (weight * self.mean).sum((1, 2, 3))) / gain)

    def forward(self, x: Tensor) -> Tensor:
        weight, bias = self.folded()
        groups = len(weight) if self.depthwise else 1
        # oneDNN's gradient of a strided depthwise filter is ten times slower than filtering everywhere and thinning.
        thin = self.depthwise and self.stride > 1
        stride = 1 if thin else self.stride
        y = functional.conv2d(x, weight.to(x.dtype), bias.to(x.dtype), stride, weight.shape[-1] // 2, 1, groups)
        y = _thinned(y) if thin else y
        return y.relu_() if self.relu else y


class Add(nn.Module):
    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        return first + second


class Enlarge(nn.Module):
    """Repeat the cells of a coarse map to the size of a fine one."""

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return functional.interpolate(coarse, size=fine.shape[2:])


@dataclass(frozen=True)
class Step:
    """An operation and the values that it reads: value 0 is the picture, and value i the result of step i."""

    operation: nn.Module
    inputs: tuple[int, ...]


class Network(nn.Module):
    """Bytes (n, rows, columns, channels) to cells (n, height / 8, width / 8, 5), as `contract` describes."""

    def __init__(self) -> None:
        super().__init__()
        self.steps: list[Step] = []
        self.operations = nn.ModuleList()
        self.backbone_steps = 0  # the first steps, which were trained on ImageNet

    def input_of(self, canvases: Bytes) -> Tensor:
        """RGB canvases (n, height, width, 3) in the layout that the network reads."""
        return torch.from_numpy(canvases)

    def values(self, canvases: Tensor, dtype: torch.dtype = torch.float32) -> list[Tensor]:
        """The scaled picture, then the result of every step."""
        values = [canvases.permute(0, 3, 1, 2).to(dtype).sub_(GREY).mul_(1 / PIXEL_UNIT)]
        for step in self.steps:
            values.append(step.operation(*(values[index] for index in step.inputs)))
        return values

    def forward(self, canvases: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        features = self.values(canvases, dtype)[-1].permute(0, 2, 3, 1).float()
        return functional.linear(features, *self.readout())

    def readout(self) -> tuple[Tensor, Tensor]:
        """The last layer's weight (5, channels) and bias, which give distances in pixels."""
        weight, bias = self.last.folded()
        units = torch.tensor(READOUT_UNITS)
        return weight.flatten(1) * units[:, None], bias * units

    @torch.no_grad()
    def standardise(self, canvases: Tensor, *, is_trained: bool = False) -> None:
        """Prepare a network for training, from a sample of its input. What is already trained keeps its function."""
        values = self.values(canvases)[:1]
        for index, step in enumerate(self.steps, 1):
            inputs = [values[source] for source in step.inputs]
            if isinstance(step.operation, Conv):
                keeps = is_trained or index <= self.backbone_steps
                (step.operation.standardise if keeps else step.operation.measure)(inputs[0])
            values.append(step.operation(*inputs))
        (self.last.standardise if is_trained else self.last.measure)(values[-1])

    def _add(self, operation: nn.Module, *inputs: int) -> int:
        """Append a step, which reads the newest value unless told otherwise, and return its value's index."""
        self.steps.append(Step(operation, inputs or (len(self.steps),)))
        self.operations.append(operation)
        return len(self.steps)

    def _merge(self, coarse: int, fine: int) -> None:
        self._add(Add(), self._add(Enlarge(), coarse, fine), fine)

    def _finish(self, channels: int) -> None:
        bias = torch.tensor([_SCORE_PRIOR, 0.5, 1, 0.5, 1])
        self.last = Conv(0.01 * torch.randn(5, channels, 1, 1), bias, relu=False)


class SteeringNetwork(Network):
    """Seven plain convolutions on blocks of YUV, down to stride 16 and back to 8."""

    def __init__(self) -> None:
        super().__init__()
        self._add(_fresh(CHANNELS, 32))
        self._add(_fresh(32, 32, 3, stride=2))
        fine = self._add(_fresh(32, 32, 3))
        self._add(_fresh(32, 64, 3, stride=2))
        self._add(_fresh(64, 64, 3))
        self._merge(self._add(_fresh(64, 32)), fine)
        self._add(_fresh(32, 32, 3))
        self._finish(32)

    def input_of(self, canvases: Bytes) -> Tensor:
        count, height, width, _ = canvases.shape
        blocks = np.empty((count * height // BLOCK, width // BLOCK, CHANNELS), np.uint8)
        fill_blocks(Frame(canvases.reshape(-1, width, 3)), 0, 0, 0, blocks, 0, blocks.shape[1])
        return torch.from_numpy(blocks).unflatten(0, (count, -1))


class JudgeNetwork(Network):
    """MobileNetV4-Conv-Small, and a top-down merge of its features."""

    def __init__(self, backbone: nn.Module) -> None:
        super().__init__()
        features = self._add_backbone(backbone.eval())
        self.backbone_steps = len(self.steps)
        self._add_head(*features)
        self._finish(64)

    def _add_backbone(self, backbone: nn.Module) -> list[int]:
        """The values at strides 8, 16 and 32."""
        self._add(_stem(backbone))
        ends = []
        for stage in backbone.blocks[:4]:
            for block in stage:
                start = len(self.steps)
                for conv in _pretrained_convs(block):
                    self._add(conv)
                if block.has_skip:
                    self._add(Add(), start, len(self.steps))
            ends.append(len(self.steps))
        # The finest layers are the dearest to train, and have the least to learn.
        self.operations[: ends[0]].requires_grad_(False)
        return ends[1:]

    def _add_head(self, fine: int, middle: int, coarse: int) -> None:
        self._merge(self._add(_fresh(128, 192), coarse), self._add(_fresh(96, 192), middle))
        self._add(_fresh(192, 192, 3, depthwise=True))
        self._add(_fresh(192, 128))
        self._add(_fresh(128, 128, 3, depthwise=True))
        self._add_residual(128)
        self._merge(self._add(_fresh(128, 64)), self._add(_fresh(64, 64), fine))
        self._add(_fresh(64, 64, 3))
        self._add_residual(64)
        self._add(_fresh(64, 64, 3, depthwise=True, relu=False))
        self._add(_fresh(64, 64))

    def _add_residual(self, channels: int) -> None:
        start = len(self.steps)
        self._add(_fresh(channels, 3 * channels // 4, 3))
        self._add(Add(), start, self._add(_fresh(3 * channels // 4, channels, relu=False)))


def _thinned(x: Tensor) -> Tensor:
    """Every second row and column. Slicing with the channels last keeps the gradient in that layout too."""
    return x.permute(0, 2, 3, 1)[:, ::2, ::2].contiguous().permute(0, 3, 1, 2)


def _fresh(
    inputs: int, outputs: int, size: int = 1, *, stride: int = 1, depthwise: bool = False, relu: bool = True
) -> Conv:
    """A random convolution; a depthwise one starts near the identity."""
    weight = torch.randn(outputs, 1 if depthwise else inputs, size, size)
    weight /= weight[0].numel() ** 0.5
    if depthwise:
        weight *= 0.6
        weight[:, :, size // 2, size // 2] += 0.8
    return Conv(weight, torch.zeros(outputs), stride=stride, depthwise=depthwise, relu=relu)


def _fold(conv: nn.Conv2d, norm: nn.BatchNorm2d) -> tuple[Tensor, Tensor]:
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    return conv.weight * gain[:, None, None, None], norm.bias - norm.running_mean * gain


def _stem(backbone: nn.Module) -> Conv:
    """The first convolution, moved from ImageNet's scaling of pixels to ours."""
    weight, bias = _fold(backbone.conv_stem, backbone.bn1)
    mean, deviation = (255 * torch.tensor(backbone.pretrained_cfg[key]).view(1, 3, 1, 1) for key in ("mean", "std"))
    bias = bias + (weight * (GREY - mean) / deviation).sum((1, 2, 3))
    return Conv(weight * PIXEL_UNIT / deviation, bias, stride=2)


def _pretrained_convs(block: nn.Module) -> Iterable[Conv]:
    convs = [module for module in block.modules() if isinstance(module, nn.Conv2d)]
    norms = [module for module in block.modules() if isinstance(module, nn.BatchNorm2d)]
    for conv, norm in zip(convs, norms, strict=True):
        relu = isinstance(norm.act, nn.ReLU)
        folded = Conv(*_fold(conv, norm), stride=conv.stride[0], depthwise=conv.groups > 1, relu=relu)
        # oneDNN has no fast weight gradient for 5x5 depthwise filters: they alone would triple the cost of a step.
        yield folded.requires_grad_(conv.kernel_size[0] < 5)
