import math
from random import Random

import numpy as np
import pytest

from detector.training.network import toys
from detector.training.network.figures import Machines, _from_afar, _repainted
from detector.training.network.solids import block, drawing, turned

RED, BLUE = (200, 0, 0), (0, 0, 200)


@pytest.mark.parametrize(("elevation", "turn", "aspect"), [(0, 0, 4), (0, 90, 2), (90, 0, 2), (90, 90, 0.5)])
def test_a_block_has_the_outline_of_the_side_that_is_seen(elevation, turn, aspect):
    solids = turned([block((0, 4), (0, 2), (0, 1), RED)], math.radians(turn))
    pixels = drawing(solids, math.radians(elevation), Random(0))
    assert pixels.shape[1] / len(pixels) == pytest.approx(aspect, rel=0.03)
    assert (pixels[:-1, :-1, 3] == 255).all()


@pytest.mark.parametrize("order", [1, -1])
def test_a_solid_hides_what_is_below_it(order):
    solids = [block((0, 2), (0, 2), (0, 1), RED), block((0, 2), (0, 2), (1, 2), BLUE)][::order]
    red, _, blue, _ = drawing(solids, math.pi / 2, Random(0)).mean(axis=(0, 1))
    assert blue > 2 * red


@pytest.mark.parametrize("toy", dict.fromkeys([*toys.MACHINES, *toys.STORES]))
def test_a_toy_reaches_every_side_of_its_drawing(toy):
    for seed in range(5):
        mask = toys.draw_toy([toy], Random(seed))[..., 3] > 0
        assert all(side.any() for side in (mask[:4], mask[-4:], mask[:, :4], mask[:, -4:]))


@pytest.mark.parametrize("size", [20, 110])
def test_a_pasted_machine_has_the_size_asked_for(size):
    cut_out, random = np.full((90, 150, 4), 255, np.uint8), Random(0)
    assert {max(Machines().figure(cut_out, size, random).shape[:2]) for _ in range(30)} == {size}


def test_no_trace_of_a_cut_outs_background_stays_at_its_edge():
    cut_out = np.full((90, 150, 4), (0, 255, 0, 0), np.uint8)
    cut_out[np.tri(90, 150, dtype=bool)] = (*RED, 255)
    for seed in range(10):
        pixels = _from_afar(cut_out, 40, Random(seed))
        assert np.abs(pixels[pixels[..., 3] > 64][:, :3] - np.array(RED)).max() < 8


def test_repainting_spares_tyres_and_glass():
    pixels = np.array([[(240, 185, 30, 255), (40, 40, 45, 255)]], np.uint8)
    repainted = np.concatenate([_repainted(pixels, Random(seed)) for seed in range(20)])
    assert (repainted[:, 1] == pixels[0, 1]).all()
    assert repainted[:, 0, :3].min(axis=1).max() > 200  # some are white
