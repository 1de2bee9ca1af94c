import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detector.search.schedule import COMPREHENSIVE, REDUCED, Schedule


def counts(schedule, budget):
    return [stage.count for stage in schedule.stages(budget)]


def test_the_comprehensive_configuration_is_that_of_figure_1():
    assert counts(COMPREHENSIVE, 5000) == pytest.approx([2000, 1288, 829, 534, 349], abs=5)
    stages = COMPREHENSIVE.stages(5000)
    assert [stage.exponent for stage in stages] == pytest.approx(0.1 * np.exp(np.arange(5)))
    assert [stage.narrowing**2 for stage in stages] == pytest.approx(np.exp(-0.66 * np.arange(5)))


def test_the_reduced_configuration_halves_until_nothing_is_left():
    assert counts(REDUCED, 13150)[:5] == pytest.approx([6574, 3288, 1644, 822, 411], abs=1)  # Table 3, row 10
    assert counts(REDUCED, 13150)[-1] == 1
    assert {stage[1:] for stage in REDUCED.stages(13150)} == {(1, 1, 1)}


@given(st.integers(0, 10**6), st.none() | st.integers(1, 12), st.floats(-3, -0.05))
def test_stages_shrink_and_stay_within_the_budget(budget, stage_count, rate):
    found = counts(Schedule(stage_count=stage_count, count_rate=rate), budget)
    assert sum(found) <= budget
    assert found == sorted(found, reverse=True)
