"""The DET plot. Importing this module needs matplotlib, from the `plot` extra."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from detector.evaluation.scores import Ranking

_FPPI_RANGE = (1e-3, 10)
_MISS_RATE_TICKS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1)


def det_figure(rankings: Mapping[str, Ranking], title: str) -> Figure:
    """Miss rate against false positives per image, on logarithmic axes: one named curve for each ranking."""
    figure = Figure(figsize=(6, 4.5), dpi=150, layout="constrained")
    axes = figure.add_subplot(xscale="log", yscale="log", xlim=_FPPI_RANGE, ylim=(_MISS_RATE_TICKS[0], 1.05))
    for name, ranking in rankings.items():
        fppi, missed = ranking.det_curve()
        # The last miss rate holds for any greater allowance.
        axes.step(
            [*fppi.clip(min=_FPPI_RANGE[0]), max(fppi[-1], _FPPI_RANGE[1])],
            [*missed, missed[-1]],
            where="post",
            label=f"{name} (log-average {ranking.summary().lamr:.1%})",
        )
    axes.set(title=title, xlabel="false positives per image", ylabel="miss rate")
    axes.set_yticks(_MISS_RATE_TICKS, [f"{tick:g}" for tick in _MISS_RATE_TICKS])
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    return figure


def plot_det(rankings: Mapping[str, Ranking], title: str, file: Path) -> None:
    """Write `det_figure` to `file`, in the format of its suffix."""
    det_figure(rankings, title).savefig(file)
