import numpy as np

from detector.evaluation.plot import det_figure
from detector.evaluation.scores import Ranking


def test_each_ranking_is_a_curve_across_the_plot():
    empty = Ranking(np.zeros(0), np.zeros(0, bool), objects=4, frames=10)
    some = Ranking(np.array([0.9, 0.8, 0.7]), np.array([True, False, True]), objects=4, frames=10)
    flat, falling = det_figure({"empty": empty, "some": some}, "title").axes[0].lines
    assert flat.get_xydata().tolist() == [[0.001, 1], [10, 1]]
    assert falling.get_xydata().tolist() == [[0.001, 1], [0.001, 0.75], [0.1, 0.75], [0.1, 0.5], [10, 0.5]]
    assert flat.get_label() == "empty (log-average 100.0%)"
