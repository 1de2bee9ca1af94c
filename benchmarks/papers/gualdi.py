"""Tables 3 and 4 and figure 9 of Gualdi et al., on our data."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from matplotlib.figure import Figure

from benchmarks.harness import VIDEOS, Run, in_turn, print_table, ready, with_profile
from benchmarks.papers import gualdi_published as published
from benchmarks.papers.gualdi_stills import CASES, COLUMNS, HEADER, at_similar_speed, columns, rows
from detector.catalog import load_model
from detector.seam import Classifier
from detector.search.schedule import REDUCED
from tracking.pipeline import Footage

INRIA = CASES[0]
SEEDS = (0, 1, 2)
OVERLAPS = (0.3, 0.4, 0.5, 0.55, 0.6, 0.65, 0.7)
MIN_HEIGHTS = {"pets-s2l1": 64}  # most of its people are under the model's own
VIDEO_BUDGETS = (1, 2.5)  # multiples of the default. The second gives about sliding's AP, as in the paper's table
NOBODY = "clips/no-people-traffic.flv"
SHORTCUTS = {"converge": "stop on convergence", "early_jump": "early jump", "adaptive": "adaptive generation"}


def finer(classifier: Classifier) -> Classifier:
    """The paper's particles are tied to no grid. Ours get the nearest thing: a lattice twice as fine each way."""
    profile = classifier.profile
    levels = {"first_level": 2 * profile.first_level, "level_step": 2 * profile.level_step}
    grid = {"stride": profile.stride / 2, "scale_step": profile.scale_step**0.5}
    return with_profile(classifier, **levels, **grid, budget_share=profile.budget_share / 8)


def headline(model: Classifier) -> dict[str, Run]:
    """`covariance` through the path of `mspw detect`, with sliding first."""
    detectors = {
        "sliding": ready(model, search="sliding"),
        **{f"particles, default, seed {seed}": ready(model, seed=seed) for seed in SEEDS},
        "particles, similar speed": ready(at_similar_speed(INRIA, model, model)),
        "particles, similar speed, finer lattice": ready(at_similar_speed(INRIA, finer(model), model)),
    }
    return dict(zip(detectors, in_turn(list(detectors.values()), INRIA.set_name), strict=True))


def print_targets(runs: dict[str, Run]) -> None:
    sliding, *defaults, matched, _ = runs.values()
    print_table(COLUMNS, ([name, *columns(run, sliding)] for name, run in runs.items()))
    ratio, ap = sliding.cpu_ms / mean(run.cpu_ms for run in defaults), mean(run.ap for run in defaults)
    print_table(
        ["Target", "Measured", "Paper"],
        [
            ["7.6x less CPU, with AP within 0.01", f"{ratio:.1f}x, {ap:.3f} against {sliding.ap:.3f}", "3.81x, 0.562"],
            ["AP 0.685 at sliding's CPU", f"{matched.ap:.3f} at {matched.cpu_ms / sliding.cpu_ms:.2f} of it", "0.685"],
        ],
    )


def shortcut_rows(model: Classifier) -> Iterator[list[str]]:
    """Also under the reduced configuration, whose many stages leave more to cut short."""
    schedule = REDUCED.model_copy(update={"jump_below": model.profile.schedule.jump_below})
    detectors = {
        f"{name}, {SHORTCUTS[switch]}" if switch else name: ready(
            classifier, Footage.VIDEO_UNFILTERED, **({switch: True} if switch else {})
        )
        for name, classifier in {"default": model, "reduced": with_profile(model, schedule=schedule)}.items()
        for switch in (None, *SHORTCUTS)
    }
    runs = (in_turn(list(detectors.values()), name) for name in (INRIA.set_name, NOBODY))
    for name, photos, empty in zip(detectors, *runs, strict=True):
        yield [name, f"{photos.ap:.3f}", _cost(photos), _cost(empty)]


def video_rows(model: Classifier) -> Iterator[list[str]]:
    budgets = [with_profile(model, budget_share=model.profile.budget_share * each) for each in VIDEO_BUDGETS]
    settings = [(model, Footage.VIDEO_UNFILTERED, "sliding")]
    settings += [(each, mode, "particles") for each in budgets for mode in (Footage.VIDEO_UNFILTERED, Footage.VIDEO)]
    by_video = {
        name: in_turn([ready(*how, search=search, min_height=MIN_HEIGHTS.get(name)) for *how, search in settings], name)
        for name in VIDEOS
    }
    for index, multiple in enumerate(VIDEO_BUDGETS):
        figures = []
        for name, (sliding, *particles) in by_video.items():
            runs = [sliding, *particles[2 * index : 2 * index + 2]]
            figures.append([(run.ap, sliding.cpu_ms / run.cpu_ms) for run in runs])
            cells = (f"{text}; {_cost(run)}" for text, run in zip(_video_cells(figures[-1]), runs, strict=True))
            yield [f"`{name}`", f"{multiple:g} x default", *cells]
        means = [tuple(map(mean, zip(*column, strict=True))) for column in zip(*figures, strict=True)]
        yield ["Mean", f"{multiple:g} x default", *_video_cells(means)]
    yield ["Paper's mean", "4,000 to 5,400", *published.VIDEO_MEANS]


def _cost(run: Run) -> str:
    return f"{run.windows:,.0f}, {run.cpu_ms:.2f} ms"


def _video_cells(figures: list[tuple[float, ...]]) -> list[str]:
    (base, _), (plain, plain_speed), (filtered, speed) = figures
    gain = f"{filtered / base - 1:+.1%}"
    return [f"{base:.3f}", f"{plain:.3f}, {plain_speed:.1f}x", f"{filtered:.3f} ({gain}), {speed:.1f}x"]


def overlap_rows(curves: dict[str, list[float]]) -> Iterator[list[str]]:
    for index, iou in enumerate(OVERLAPS):
        sliding, *particles = (aps[index] for aps in curves.values())
        paper = published.OVERLAPS.get(iou)
        theirs = f"{paper[0]:.3f}, {_with_gain(paper[1], paper[0])}" if paper else ""
        yield [f"{iou:g}", f"{sliding:.3f}", *(_with_gain(ap, sliding) for ap in particles), theirs]


def _with_gain(ap: float, baseline: float) -> str:
    return f"{ap:.3f} ({ap / baseline - 1:+.0%})"


def plot_overlaps(curves: dict[str, list[float]], file: Path) -> None:
    figure = Figure(figsize=(11, 4.4), dpi=110, layout="constrained")
    accuracy, gain = figure.subplots(1, 2)
    theirs = {"paper: sliding": 0, "paper: particles, similar speed": 1}
    paper = {name: [aps[index] for aps in published.OVERLAPS.values()] for name, index in theirs.items()}
    for ious, group, style in (OVERLAPS, curves, "o-"), (list(published.OVERLAPS), paper, "s--"):
        sliding = next(iter(group.values()))
        for name, aps in group.items():
            (line,) = accuracy.plot(ious, aps, style, label=name)
            if aps is not sliding:
                gains = [100 * (ap / base - 1) for ap, base in zip(aps, sliding, strict=True)]
                gain.plot(ious, gains, style, color=line.get_color(), label=name)
    accuracy.set(title=f"{INRIA.model} on {INRIA.set_name}", ylabel="AP", ylim=(0, 1))
    gain.set(title="Gain over sliding", ylabel="% of sliding's AP")
    for axes in accuracy, gain:
        axes.set_xlabel("PASCAL overlap threshold")
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(file)


def main(images_folder: Path) -> None:
    """Print the tables in Markdown, and write overlap.png in IMAGES_FOLDER."""
    model = load_model(INRIA.model)
    print("## `covariance` on `inria-test`")
    runs = headline(model)
    print_targets(runs)
    print("\n## Figure 9: AP by overlap threshold")
    curves = {name: [run.scores_at(iou)["ap"] for iou in OVERLAPS] for name, run in runs.items() if "seed" not in name}
    print_table(["Overlap", *curves, "Paper: sliding, particles"], overlap_rows(curves))
    plot_overlaps(curves, images_folder / "overlap.png")
    print("\n## Shortcuts: `covariance` on `inria-test`, and where there is nobody")
    print_table(["Particles", "AP", "Windows, CPU", f"The same on `{NOBODY}`"], shortcut_rows(model))
    print("\n## Table 3: stills. The miss rate is at 1 FPPI")
    print_table(HEADER, (row for case in CASES for row in rows(case)))
    print("\n## Table 4: `covariance` on video. AP, speed-up; windows, CPU")
    print_table(["Set", "Budget", "Sliding", "Particles", "Particles in the filter"], video_rows(model))
