"""Muon (Jordan et al., 2024) for the dense filters, and Adam for the rest."""

import torch
from torch import Tensor, nn

from detector.training.network.model import Conv, Network
from detector.training.network.processor import fastest_float

_MOMENTUM = 0.9
_DECAY = 0.03


class Optimiser(nn.Module):
    """Rates are fractions of a filter's length. `backbone_share` slows the pretrained layers."""

    def __init__(self, network: Network, rate: float, backbone_share: float) -> None:
        super().__init__()
        self._dense: list[tuple[Tensor, float]] = []
        groups = [{"params": list(network.last.parameters()), "peak": 0.2 * rate}]
        for index, step in enumerate(network.steps):
            conv, peak = step.operation, rate * (backbone_share if index < network.backbone_steps else 1)
            if isinstance(conv, Conv) and conv.direction.requires_grad:
                rest = [conv.log_gain, conv.shift, *([conv.direction] if conv.depthwise else [])]
                groups.append({"params": rest, "peak": 0.25 * peak})
                if not conv.depthwise:
                    self.register_buffer(f"momentum{len(self._dense)}", torch.zeros_like(conv.direction))
                    self._dense.append((conv.direction, peak))
        self.adam = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)

    @torch.no_grad()
    def step(self, share: float) -> None:
        """One update, at `share` of the peak rates."""
        for group in self.adam.param_groups:
            group["lr"] = share * group["peak"]
        self.adam.step()
        for (weight, peak), momentum in zip(self._dense, self.buffers(), strict=True):
            assert weight.grad is not None
            update = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM).flatten(1)
            rows = max(1, update.shape[0] / update.shape[1]) ** 0.5
            weight.mul_(1 - _DECAY * share * peak).sub_(_orthogonal(update).view_as(weight), alpha=share * peak * rows)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Roughly the nearest matrix whose singular values are all 1, by a quintic Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T.contiguous()
    x = (matrix / (matrix.norm() + 1e-12)).to(fastest_float()).contiguous()
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
