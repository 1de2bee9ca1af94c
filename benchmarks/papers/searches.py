"""Particles against sliding on `inria-test`."""

from pathlib import Path
from statistics import mean

from matplotlib.figure import Figure

from benchmarks.harness import Run, cell, ours, peer, print_table, with_profile
from detector.catalog import load_model

SET, MIN_HEIGHT, SEEDS = "inria-test", 96, (0, 1, 2)
BUDGET_MULTIPLES = (0.25, 0.5, 1, 2, 4)
# Multiples of the paper's stride, and powers of its scale step.
GRIDS = {"fpdw": ((1, 1), (2, 1), (2, 2), (2, 3), (3, 3), (4, 4)), "hog": ((1, 1), (1, 2), (1, 4), (1, 6), (2, 4))}

Curve = dict[str, list[Run]]


def sliding_curve(model: str) -> Curve:
    classifier, curve = load_model(model), {}
    for multiple, power in GRIDS[model]:
        stride, step = classifier.profile.stride * multiple, classifier.profile.scale_step**power
        coarser = with_profile(classifier, stride=stride, scale_step=step)
        curve[f"{stride * MIN_HEIGHT:.0f} px, {step:.2f}"] = [
            ours(coarser, SET, search="sliding", min_height=MIN_HEIGHT)
        ]
    return curve


def particle_curve(model: str) -> Curve:
    classifier, curve = load_model(model), {}
    for multiple in BUDGET_MULTIPLES:
        scaled = with_profile(classifier, budget_share=min(classifier.profile.budget_share * multiple, 1))
        name = "default" if multiple == 1 else f"{multiple:g} x default"
        curve[name] = [ours(scaled, SET, min_height=MIN_HEIGHT, seed=seed) for seed in SEEDS]
    return curve


def plot(curves: dict[str, dict[str, Curve]], opencv: Run, file: Path) -> None:
    figure = Figure(figsize=(11, 4.4), dpi=110, layout="constrained")
    for axes, (model, searches) in zip(figure.subplots(1, len(curves)), curves.items(), strict=True):
        for search, curve in searches.items():
            points = [(mean(run.cpu_ms for run in runs), mean(run.ap for run in runs)) for runs in curve.values()]
            axes.plot(*zip(*points, strict=True), "o-", label=search)
            for name, point in zip(curve, points, strict=True):
                offset = (-6, 6) if search == "particles" else (5, -11)
                axes.annotate(
                    name, point, offset, textcoords="offset points", size=7, ha="right" if offset[0] < 0 else "left"
                )
        if model == "hog":
            axes.plot(opencv.cpu_ms, opencv.ap, "ks", label="opencv-hog")
        axes.set(title=f"{model} on {SET}", xscale="log", xlabel="CPU a photo (ms)", ylabel="AP")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "25" else "")
        axes.margins(0.12)
        axes.grid(alpha=0.3, which="both")
        axes.legend(loc="lower right")
    figure.savefig(file)


def main(plot_file: Path) -> None:
    curves = {model: {"sliding": sliding_curve(model), "particles": particle_curve(model)} for model in GRIDS}
    opencv = peer("opencv-hog", SET)
    rows = []
    for model, searches in curves.items():
        (baseline,) = next(iter(searches["sliding"].values()))
        for search, curve in searches.items():
            for name, runs in curve.items():
                windows = mean(line["windows"] for line in runs[0].lines)
                ratio = baseline.cpu_ms / mean(run.cpu_ms for run in runs)
                rows.append([f"`{model}`", f"{search}, {name}", f"{windows:,.0f}", cell(*runs), f"{ratio:.1f}x"])
    rows.append(["`opencv-hog`", "sliding, 8 px, 1.05", "", cell(opencv), ""])
    print_table(["Model", "Search", "Windows", "AP, CPU", "Against the paper's sliding"], rows)
    (sliding,) = next(iter(curves["fpdw"]["sliding"].values()))
    vga = [line["cpu_ms"] for line in sliding.lines if {line["width"], line["height"]} == {640, 480}]
    print(f"\nSliding fpdw on the {len(vga)} photos of 640x480: {1000 / mean(vga):.0f} fps")
    plot(curves, opencv, plot_file)
