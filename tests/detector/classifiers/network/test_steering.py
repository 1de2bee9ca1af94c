import numpy as np
import pytest

from detector.classifiers.network.blocks import fill_blocks
from detector.classifiers.network.steering import SteeringScan
from detector.classifiers.network.tiles import COLUMNS, FIRST, corner_cell, layout_for, plan_pieces, tile_of
from detector.frame import Frame, Planes


def random_windows(rng, count, width, height):
    return np.float32(rng.uniform([0, 0, np.log(12)], [width, height, np.log(max(width, height, 13))], (count, 3)))


class Spots:
    """A network whose cells see a box of 16x40 px wherever their own pixels are white."""

    pixels = 0

    def cells(self, blocks):
        self.pixels += 16 * blocks[..., 0].size
        cells = np.tile(np.float32([-9, 8, 20, 8, 20]), (len(blocks) // 2, blocks.shape[1] // 2, 1))
        cells[blocks[::2, ::2, 0] > 200, 0] = 2
        return cells


def test_blocks_hold_the_planes_unchanged_and_are_grey_outside():
    rng = np.random.default_rng(0)
    y, u, v = (rng.integers(0, 256, shape, np.uint8) for shape in ((8, 12), (4, 6), (4, 6)))
    blocks = np.zeros((3, 6, 24), np.uint8)
    fill_blocks(Frame(Planes(y, u, v)), 0, -4, 0, blocks, 1, 6)
    assert blocks[1, 3].tolist() == [*y[4:, 4:8].ravel(), *u[2:, 2:4].ravel(), *v[2:, 2:4].ravel()]
    assert blocks[0, 1].tolist() == blocks[0, 5].tolist() == blocks[2, 3].tolist() == [114] * 16 + [128] * 8
    assert not blocks[:, 0].any()


@pytest.mark.parametrize("seed", range(20))
def test_pieces_cover_every_tile_that_a_window_reads_and_none_is_planned_again(seed):
    rng = np.random.default_rng(seed)
    width, height = rng.integers(1, 900, 2).tolist()
    (layout, count), windows = layout_for(width, height, 20), random_windows(rng, 3 ** (seed % 7), width, height)
    computed, covered = np.zeros(count, bool), np.zeros(count, bool)
    for level, column, row, columns, rows in plan_pieces(windows, layout, computed):
        covered[
            layout[level, FIRST]
            + np.add.outer(layout[level, COLUMNS] * (row + np.arange(rows)), column + np.arange(columns))
        ] = True
    assert (covered == computed).all()
    for window in windows:
        level, column, row = corner_cell(layout, *window)
        assert all(covered[tile_of(layout, level, column + i, row + j)] for i in (0, 1) for j in (0, 1))
    assert len(plan_pieces(windows, layout, computed)) == 0


@pytest.mark.parametrize("octave", range(3))
def test_the_response_peaks_on_a_cells_box_and_costs_only_the_tiles_around_it(octave):
    rgb, scale, network = np.zeros((720, 1280, 3), np.uint8), 2**octave, Spots()
    rgb[320 : 320 + 8 * scale, 640 : 640 + 8 * scale] = 255
    peak = np.array([640 + 4 * scale, 320 + 4 * scale, np.log(40 * scale)])
    windows = np.float32(peak + np.array([[0, 0, 0], [3 * scale, 0, 0], [0, 0, 0.2], [0, 30 * scale, 0]]))
    response, scores = SteeringScan(network, Frame(rgb), 20).respond(windows)
    assert scores[0] == pytest.approx(2, abs=1e-4)
    assert min(response[1:3]) > 0.5 and max(response[1:3]) < response[0]
    assert response[3] == 0
    assert network.pixels < 0.03 * 1280 * 720
