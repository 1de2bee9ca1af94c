"""The filter against `--no-filter` on the videos: `python -m benchmarks.filtering`."""

from collections.abc import Iterator

from benchmarks.harness import VIDEOS, cell, ours, print_table, with_profile
from detector.catalog import load_model
from tracking.pipeline import Mode

# Multiples of the default budget, which take the unfiltered search down to the filter's CPU.
UNFILTERED = {"fpdw": (1, 0.5, 0.25, 0.1), "person": (1, 0.25)}


def rows() -> Iterator[list[str]]:
    for model, multiples in UNFILTERED.items():
        for mode, multiple in [(Mode.VIDEO, 1)] + [(Mode.VIDEO_UNFILTERED, each) for each in multiples]:
            classifier = load_model(model)
            scaled = with_profile(classifier, budget_share=classifier.profile.budget_share * multiple)
            runs = [ours(scaled, name, mode) for name in VIDEOS]
            setting = "filter" if mode is Mode.VIDEO else f"`--no-filter`, {multiple:g} x budget"
            yield [f"`{model}`", setting, *map(cell, runs), cell(*runs)]


if __name__ == "__main__":
    print_table(["Model", "Setting", *(f"`{name}`" for name in VIDEOS), "Mean"], rows())
