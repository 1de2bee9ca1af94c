import math

import numpy as np
import pytest

from detector.search.schedule import Schedule
from detector.search.shortcuts import entropy, unexplained
from tests.detector.search.test_searches import found_count, measure, scene
from tests.support.blobs import PROFILE, Blobs

SIZE = math.log(100)


def windows(*rows):
    return np.array(rows, np.float32).reshape(-1, 3)


@pytest.mark.parametrize(
    ("found", "expected"),
    [([], [True, True, True, True]), ([(100, 100, SIZE)], [False, True, True, True])],
)
def test_only_particles_on_a_found_object_are_explained(found, expected):
    on_it, neighbour, behind, far = (103, 104, SIZE), (119, 100, SIZE), (100, 80, SIZE - 0.6), (300, 100, SIZE)
    scores = np.ones(len(found), np.float32)
    assert unexplained(windows(on_it, neighbour, behind, far), windows(*found), scores, PROFILE).tolist() == expected


@pytest.mark.parametrize("places", [0, 1, 2, 7])
def test_entropy_is_the_log_of_the_places_in_question(places):
    spread = windows(*[(200 * place, 50, SIZE) for place in range(places) for _ in range(3)])
    assert entropy(spread, np.ones(len(spread), np.float32), PROFILE) == pytest.approx(math.log(max(places, 1)))


def test_early_jump_ends_an_empty_search_after_one_stage_and_spares_a_full_one():
    faint = [(160, 120, 14)]
    assert len(measure(Blobs(faint), early_jump=True).stages) == 1
    assert len(measure(Blobs(faint), early_jump=False).stages) == 5
    jumping, plain = (measure(Blobs(scene(0)), early_jump=is_on) for is_on in (True, False))
    assert np.array_equal(jumping.likelihood.means, plain.likelihood.means)


def test_adaptive_generation_leaves_a_found_object_and_loses_none():
    def late_particles_on_it(adaptive):
        late = np.concatenate(measure(Blobs([(160, 120, 80)]), budget=600, adaptive=adaptive).stages[2:])
        return (np.abs(late - [160, 120, math.log(80)]) < [5, 8, 0.1]).all(axis=1).sum()

    assert late_particles_on_it(True) < late_particles_on_it(False)
    found = sum(found_count(measure(Blobs(scene(n)), n, adaptive=True).likelihood, scene(n)) for n in range(20))
    assert found >= 58


def test_convergence_stops_a_long_schedule_early_with_the_same_objects():
    profile = PROFILE.model_copy(update={"schedule": Schedule(stage_count=12, count_rate=-0.1, exponent_rate=0.3)})
    for seed in range(5):
        stopped, full = (measure(Blobs(scene(seed), profile), seed, converge=is_on) for is_on in (True, False))
        assert 2 <= len(stopped.stages) < len(full.stages) == 12
        assert found_count(stopped.likelihood, scene(seed)) == 3


def test_a_switch_overrules_the_model_either_way():
    jumping = PROFILE.model_copy(update={"schedule": Schedule(early_jump=True)})
    assert [len(measure(Blobs([], jumping), early_jump=choice).stages) for choice in (None, False)] == [1, 5]
