"""Table 3 of Gualdi et al.: sliding against particles at similar speed and at similar accuracy."""

from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.harness import Run, from_memory, with_profile
from benchmarks.papers import gualdi_published as published
from detector.catalog import load_model
from detector.seam import Classifier
from detector.search.schedule import COMPREHENSIVE, REDUCED

COLUMNS = ["Search", "Windows", "CPU", "Speed-up", "Miss rate", "AP"]
HEADER = ["Model, set", *COLUMNS, "Paper: windows, miss rate, AP, speed-up"]
SAME_AP = 0.01

_CONFIGURATIONS = {"comprehensive": COMPREHENSIVE, "reduced": REDUCED}
_TIMED = 12  # one photo in this many is enough to match two speeds
_MOST_SHARE = 4.0  # a particle may land on a window already scored, so a budget may usefully exceed the lattice
_HALVINGS = 5  # below the budget at similar speed, within which that at similar accuracy is sought


class Case(NamedTuple):
    model: str
    set_name: str
    paper: published.Block
    min_height: int | None = None
    scale_step: float | None = None  # of sliding, where it is not the model's

    def run(self, classifier: Classifier, every: int = 1, search: str = "particles") -> Run:
        return from_memory(classifier, self.set_name, every, min_height=self.min_height, search=search)


CASES = [
    Case("covariance", "inria-test", published.COVARIANCE),
    Case("fpdw", "inria-test", published.FPDW, min_height=96),
    Case("hog", "inria-test", published.HOG, min_height=96),
    Case("hog", "inria-test", published.COARSE_HOG, min_height=96, scale_step=1.2),
    Case("covariance", "site-test", published.SITES),
    Case("face", "faces-test", published.FACE),
]


def at_similar_speed(case: Case, classifier: Classifier, baseline: Classifier) -> Classifier:
    """`classifier` with the budget at which it costs about what sliding does with `baseline`."""
    target_ms, share = case.run(baseline, _TIMED, "sliding").cpu_ms, 2 * classifier.profile.budget_share
    for _ in range(4):
        cpu_ms = case.run(with_profile(classifier, budget_share=share), _TIMED).cpu_ms
        # Cost grows more slowly than the budget.
        share = min(share * (target_ms / cpu_ms) ** 1.25, _MOST_SHARE)
    return with_profile(classifier, budget_share=share)


def at_similar_accuracy(case: Case, matched: Classifier, sliding: Run) -> Run | None:
    """About the least budget under `matched`'s whose AP is within `SAME_AP` of sliding's, or better: by bisection."""
    low, high, least = -_HALVINGS, 0.0, None
    for _ in range(4):
        middle = (low + high) / 2
        run = case.run(with_profile(matched, budget_share=matched.profile.budget_share * 2**middle))
        low, high, least = (low, middle, run) if run.ap >= sliding.ap - SAME_AP else (middle, high, least)
    return least


def rows(case: Case) -> Iterator[list[str]]:
    model = load_model(case.model)
    baseline = with_profile(model, scale_step=case.scale_step or model.profile.scale_step)
    sliding = case.run(baseline, search="sliding")

    def row(search: str, run: Run | None, paper: published.Row | None = None) -> list[str]:
        figures = columns(run, sliding) if run else ["", "", "", "", "not at a lower cost"]
        return ["", search, *figures, str(paper or "")]

    first = row(f"sliding, scale step {baseline.profile.scale_step:g}", sliding, case.paper.sliding)
    yield [f"`{case.model}`, `{case.set_name}`", *first[1:]]
    yield row("particles, default", case.run(model))
    for name, schedule in _CONFIGURATIONS.items():
        matched = at_similar_speed(case, with_profile(model, schedule=schedule, least_still_budget=1), baseline)
        paper = case.paper if name == case.paper.configuration else None
        yield row(f"{name}, similar speed", case.run(matched), paper and paper.similar_speed)
        cheapest = at_similar_accuracy(case, matched, sliding)
        yield row(f"{name}, similar accuracy", cheapest, paper and paper.similar_accuracy)


def columns(run: Run, sliding: Run) -> list[str]:
    """Windows, CPU, speed-up, miss rate at 1 FPPI and AP."""
    speed = [f"{run.windows:,.0f}", f"{run.cpu_ms:.1f} ms", f"{sliding.cpu_ms / run.cpu_ms:.1f}x"]
    return [*speed, f"{run.scores['mr_at_1fppi']:.3f}", f"{run.ap:.3f}"]
