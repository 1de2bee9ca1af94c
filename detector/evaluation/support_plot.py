"""Gualdi et al.'s figures 3 to 6. Importing this module needs matplotlib, from the `plot` extra."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Ellipse

from detector.evaluation.support import OFFSETS, Support

_NAMES = ("x / size", "y / size", "log size")
_COLOURS = ("tab:blue", "tab:orange", "tab:green")
# The axes across and down of panels (b), (c) and (d).
_PLANES = ((0, 1), (2, 1), (0, 2))


def support_figure(supports: Mapping[str, Support]) -> Figure:
    """A row for each named support: three cuts through its peak, and the three lines where they meet."""
    figure = Figure(figsize=(10, 0.4 + 2.2 * len(supports)), dpi=100, layout="constrained")
    figure.suptitle("Colour: mean response R.  White: half the peak's share of accepted windows.  Red: Σ.", size=9)
    rows = figure.subplots(len(supports), len(_PLANES) + 1, squeeze=False, width_ratios=(1, 1, 1, 1.4))
    for row, (name, support) in zip(rows, supports.items(), strict=True):
        images = [_draw_cut(axes, support, *plane) for axes, plane in zip(row, _PLANES, strict=False)]
        figure.colorbar(images[-1], ax=row[-2]).ax.tick_params(labelsize=7)
        _draw_lines(row[-1], support)
        row[0].set_title(f"{name} ({support.objects:,} objects)", loc="left", size=9, weight="bold")
        for axes in row:
            axes.tick_params(labelsize=7)
    return figure


def _draw_cut(axes: Axes, support: Support, across: int, down: int) -> AxesImage:
    fixed = 3 - across - down
    response, accepted = (
        volume.transpose(fixed, down, across)[support.peak[fixed]] for volume in (support.response, support.accepted)
    )
    xs, ys = OFFSETS[across], OFFSETS[down]
    extent = xs[0], xs[-1], ys[-1], ys[0]
    image = axes.imshow(response, extent=extent, aspect="auto", vmin=0, vmax=np.nanmax(support.response))
    axes.contour(xs, ys, np.nan_to_num(accepted), [support.accepted[support.peak] / 2], colors="white", linewidths=1)
    size = np.exp(support.offset[2])
    widths = 2 * np.multiply(support.spread, (size, size, 1))
    centre = support.offset[across], support.offset[down]
    axes.add_patch(Ellipse(centre, widths[across], widths[down], fill=False, color="red", linewidth=0.8))
    axes.set_xlabel(_NAMES[across], size=8)
    axes.set_ylabel(_NAMES[down], size=8)
    return image


def _draw_lines(axes: Axes, support: Support) -> None:
    for axis, (name, colour) in enumerate(zip(_NAMES, _COLOURS, strict=True)):
        axes.plot(OFFSETS[axis], support.line(support.response, axis), color=colour, linewidth=1, label=name)
        axes.plot(OFFSETS[axis], support.line(support.accepted, axis), "--", color=colour, linewidth=1)
    axes.set_ylim(0, 1.02)
    axes.set_xlabel("offset: R (solid), share accepted (dashed)", size=8)
    axes.grid(alpha=0.3)
    axes.legend(fontsize=7, loc="upper right")
