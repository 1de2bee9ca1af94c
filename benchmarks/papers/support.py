"""The regions of support of Gualdi's figures 3 to 6."""

from collections.abc import Iterable
from pathlib import Path

import cv2

from app.cli.support import examples
from benchmarks.harness import SHARED, print_table
from detector.catalog import load_model
from detector.evaluation.labelled import read_set
from detector.evaluation.support import Support, measure_support
from detector.evaluation.support_plot import support_figure

SETS = {"covariance": "inria-test", "face": "faces-test", "fpdw": "inria-test", "hog": "inria-test"}


def triple(values: Iterable[float]) -> str:
    return ", ".join(f"{value:z.3f}" for value in values)


def row(model: str, support: Support) -> list[str]:
    figures = triple(support.spread), triple(load_model(model).profile.support), triple(support.offset)
    return [f"`{model}`", f"`{SETS[model]}`", *figures, f"{support.accepted[support.peak]:.0%}"]


def main(plot_file: Path) -> None:
    cv2.setNumThreads(1)
    supports = {
        model: measure_support(load_model(model), examples(read_set(SHARED / "data" / name).frames))
        for model, name in SETS.items()
    }
    header = ["Model", "Set", "Measured Σ (x, y, log size)", "The profile's Σ", "Peak's offset", "Accepted there"]
    print_table(header, (row(model, support) for model, support in supports.items()))
    support_figure(supports).savefig(plot_file)
