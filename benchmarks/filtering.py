"""The filter against `--no-filter`, and what each of its parts buys: `python -m benchmarks.filtering`."""

from collections.abc import Iterator
from unittest.mock import patch

from benchmarks.harness import VIDEOS, cell, ours, print_table, with_profile
from detector.catalog import load_model
from detector.seam import Classifier
from detector.search.proposals import NO_WINDOWS
from tracking import policies, sweep
from tracking.pipeline import Footage

# Multiples of the default budget, which take the unfiltered search down to the filter's CPU.
UNFILTERED = {"fpdw": (1, 0.5, 0.25, 0.1), "person": (1,)}


def rows() -> Iterator[list[str]]:
    for model, multiples in UNFILTERED.items():
        for mode, multiple in [(Footage.VIDEO, 1)] + [(Footage.VIDEO_UNFILTERED, each) for each in multiples]:
            classifier = load_model(model)
            scaled = with_profile(classifier, budget_share=classifier.profile.budget_share * multiple)
            runs = [ours(scaled, name, mode) for name in VIDEOS]
            setting = "filter" if mode is Footage.VIDEO else f"`--no-filter`, {multiple:g} x budget"
            yield [f"`{model}`", setting, *map(cell, runs), cell(*runs)]


def parts() -> Iterator[list[str]]:
    """`person`, less one part of its filter at a time."""
    person = load_model("person")
    no_beta = with_profile(person, particles_per_mode=0)
    yield ["Nothing", *over_seeds(person)]
    yield ["The particles around the prediction (β = 0)", *over_seeds(no_beta)]
    with patch.object(policies, "_SURVEY", 0):
        yield ["The survey", *over_seeds(person)]
    with patch.object(sweep.Uniform, "draw", lambda *_: NO_WINDOWS):
        yield ["Every particle", *over_seeds(no_beta)]


def over_seeds(classifier: Classifier) -> list[str]:
    street = [ours(classifier, name, seed=seed) for name in VIDEOS for seed in range(2)]
    return [cell(*street), cell(*(ours(classifier, "site-walkers", seed=seed) for seed in range(2)))]


if __name__ == "__main__":
    print_table(["Model", "Setting", *(f"`{name}`" for name in VIDEOS), "Mean"], rows())
    print_table(["Left out", "The four street videos", "`site-walkers`"], parts())
