import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detector.evaluation.support import OFFSETS, SPREAD_PER_RADIUS, Support, SupportError, measure_support
from detector.evaluation.support_plot import support_figure
from detector.search.lattice import lattice_for
from tests.support.blobs import BASIN, PROFILE, Blobs

FINE = PROFILE.model_copy(update={"object_px": 48, "stride": 0.02, "scale_step": 1.03})
# A blob is accepted where its Gaussian is over 0.7: the region is an ellipsoid.
SPREAD = SPREAD_PER_RADIUS * BASIN * math.sqrt(-2 * math.log(0.7))


def boxes_of(objects):
    return np.array([[x - 0.2 * size, y - size / 2, x + 0.2 * size, y + size / 2] for x, y, size in objects], float)


def measured(objects, labels=None, profile=FINE):
    blobs = Blobs(objects, profile)
    return measure_support(blobs, [(blobs.frame(), boxes_of(labels or objects))])


def test_a_known_region_is_recovered():
    support = measured([(80, 120, 90), (230, 110, 100)])
    assert support.objects == 2
    assert support.offset == pytest.approx((0, 0, 0), abs=0.03)
    assert support.spread == pytest.approx(SPREAD, rel=0.12)
    bump = np.exp(-((OFFSETS[0] / BASIN[0]) ** 2) / 2)
    assert support.line(support.response, 0) == pytest.approx(bump, abs=0.07)


def test_boxes_drawn_otherwise_move_the_peak_and_leave_the_spread():
    support = measured([(160, 120, 90)], labels=[(160, 109, 110)])
    assert support.offset == pytest.approx((0, 0.1, -0.2), abs=0.03)
    assert support.spread == pytest.approx(SPREAD, rel=0.15)


def test_a_neighbour_does_not_widen_the_region():
    support = measured([(160, 120, 90), (200, 120, 90)], labels=[(160, 120, 90)])
    assert support.spread[0] == pytest.approx(SPREAD[0], rel=0.15)


def test_only_windows_of_the_lattice_are_scored_and_those_beyond_it_do_not_count():
    blobs = Blobs([(25, 50, 90)], FINE)
    support = measure_support(blobs, [(blobs.frame(), boxes_of(blobs.objects))])
    lattice, (scored,) = lattice_for(320, 240, 48, FINE), blobs.scored
    assert np.array_equal(lattice.claim(scored, lattice.unvisited()), scored)
    line = support.line(support.response, 0)
    assert np.isnan(line[0]) and not np.isnan(line[-1])


@pytest.mark.parametrize(
    ("labels", "message"),
    [([(160, 120, 20)], "large enough"), ([(160, 120, 0)], "large enough"), ([(40, 120, 60)], "accepts no window")],
)
def test_a_set_that_shows_no_region_is_refused(labels, message):
    with pytest.raises(SupportError, match=message):
        measured([(260, 120, 90)], labels)


def gaussian(spread):
    grid = np.stack(np.meshgrid(*OFFSETS, indexing="ij"), axis=-1)
    bump = np.exp(-np.square(grid / spread).sum(axis=-1) / 2)
    return Support(bump, 0.6 * bump, 1)


@settings(max_examples=20)
@given(st.tuples(*[st.floats(0.05, 0.35)] * 3))
def test_a_gaussian_region_gives_a_spread_in_proportion(spread):
    radii = np.multiply(spread, math.sqrt(-2 * math.log(0.5)))
    assert gaussian(spread).spread == pytest.approx(SPREAD_PER_RADIUS * radii, rel=0.06)


@pytest.mark.parametrize("spread", [1e-3, 1e3])
def test_any_region_gives_a_spread_that_a_profile_takes(spread):
    assert all(0.005 < each <= 1 for each in gaussian(spread).spread)


def test_the_figure_has_a_row_for_each_model():
    figure = support_figure({"narrow": gaussian(0.05), "wide": gaussian(0.2)})
    titles = [axes.get_title("left") for axes in figure.axes]
    assert [title.split()[0] for title in titles if title] == ["narrow", "wide"]
    assert sum(len(axes.images) for axes in figure.axes) == 6
