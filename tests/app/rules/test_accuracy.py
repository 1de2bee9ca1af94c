from collections import Counter

import pytest

from benchmarks import site
from benchmarks.harness import SHARED


def test_line_counts_on_pets_stay_near_the_labelled_tracks():
    if not (SHARED / "data" / site.SET).exists():
        pytest.skip(f"../shared/data/{site.SET} is absent")
    counts, feet = site.play()[0], site.labelled_feet()
    truth = Counter((name, way) for name, line in site.LINES.items() for way in site.labelled_crossings(feet, *line))
    ratios = [
        (counts[name, "in"] + counts[name, "out"]) / (truth[name, "in"] + truth[name, "out"]) for name in site.LINES
    ]
    assert sum(0.9 <= ratio <= 1.1 for ratio in ratios) >= 6, ratios
    assert sum(abs(counts[key] - truth[key]) for key in truth) <= 0.1 * truth.total()
    assert counts["camera_tampered", None] == 0
