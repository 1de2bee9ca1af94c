"""Quality focal loss (Li et al., 2020) on the scores, and generalised IoU (Rezatofighi et al., 2019) on the boxes."""

import torch
from torch import Tensor
from torch.nn import functional

from detector.training.network.targets import UNKNOWN, Targets


def losses(cells: Tensor, targets: Targets) -> tuple[Tensor, Tensor]:
    """The score loss and the box loss, each for a unit of wanted score."""
    quality = torch.from_numpy(targets.quality)
    assigned, logits = quality > 0, cells[..., 0]
    known = assigned | torch.from_numpy(targets.kind != UNKNOWN)
    entropy = functional.binary_cross_entropy_with_logits(logits, quality, reduction="none")
    score_loss = (entropy * (logits.sigmoid() - quality).square() * known).sum()
    box_loss = (
        quality[assigned] * _box_errors(cells[assigned][:, 1:], torch.from_numpy(targets.distances)[assigned])
    ).sum()
    total = quality.sum().clamp(min=1)
    return score_loss / total, box_loss / total


def _box_errors(found: Tensor, wanted: Tensor) -> Tensor:
    """One less the generalised IoU, plus an absolute error that still has a gradient for boxes turned inside out."""
    shared, hull = _area(torch.minimum(found, wanted)), _area(torch.maximum(found, wanted))
    union = _area(found) + _area(wanted) - shared
    absolute = (found - wanted).abs().sum(1) / wanted.sum(1)
    return 2 - shared / union - union / hull + 0.25 * absolute


def _area(distances: Tensor) -> Tensor:
    sides = (distances[:, :2] + distances[:, 2:]).clamp(min=0)
    return sides[:, 0] * sides[:, 1]
