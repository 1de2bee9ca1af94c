import numpy as np
import pytest

from detector.classifiers.dpm import pyramid
from detector.classifiers.dpm.features import BASIS, FEATURES, PLANES, UNIT
from detector.classifiers.dpm.pyramid import NATIVE, PAD, Pyramid, complete, describe, level_for, no_wishes, wish
from detector.frame import Frame
from tests.support.dpm_models import texture
from tests.support.dpm_reference import features


def computed(store, number, *rectangles):
    """A level's cells, whole and projected, after asking for `rectangles` (top, left, rows, columns) one by one."""
    level = describe(store.height, store.width, number)
    for top, left, rows, columns in rectangles or [(0, 0, level.height, level.pitch)]:
        wish(wishes := no_wishes(level), np.array([[top, left]], np.int32), 0, 0, rows, columns)
        complete(store, number, level, wishes)
    cells = slice(store.starts[number], store.starts[number] + level.height * level.pitch)
    full = store.full.reshape(-1, FEATURES)[cells].reshape(level.height, level.pitch, -1)
    planes = store.projected.reshape(-1, PLANES)[cells].view(np.int16).reshape(level.height, PLANES, -1, 2)
    projected = planes.swapaxes(1, 2).reshape(level.height, level.pitch, -1)
    return [each[: level.rows + 2 * PAD, : level.columns + 2 * PAD] / UNIT for each in (full, projected)]


@pytest.mark.parametrize("step", [-24, -20, -13, -10, -3, 0, 4, 10, 13])
def test_cells_match_the_definition_on_every_kind_of_level(step):
    rgb = texture(231, 105)
    full, projected = computed(Pyramid(rgb).store, NATIVE + step)
    expected = features(rgb, 8 * 2 ** (step / 10), PAD)
    # Rounding can tip a pixel into the next bin, or another colour.
    assert np.quantile(abs(full - expected), 0.995) < 0.003
    assert np.quantile(abs(projected - expected @ BASIS.T), 0.995) < 0.004


def test_a_step_edge_has_one_direction():
    rgb = np.zeros((64, 64, 3), np.uint8)
    rgb[:, 28:, 1] = 200
    full, _ = computed(Pyramid(rgb).store, NATIVE)
    expected = np.zeros(FEATURES)
    expected[[0, 18]], expected[27:31] = 0.4, 0.2 * 0.2357
    assert full[PAD + 3, PAD + 3] == pytest.approx(expected, abs=0.003)


def test_patches_in_any_order_give_the_cells_of_the_whole_level():
    rgb, rng = texture(300, 120), np.random.default_rng(0)
    patches = [(*rng.integers(0, 70, 2), *rng.integers(1, 25, 2)) for _ in range(30)]
    stores = [Pyramid(rgb).store for _ in range(2)]
    whole, pieced = computed(stores[0], 52), computed(stores[1], 52, *patches, (0, 0, 999, 999))
    for one, other in zip(whole, pieced, strict=True):
        np.testing.assert_array_equal(one, other)


def test_only_the_cells_asked_for_are_computed():
    lazy = Pyramid(texture(640, 480))
    computed(lazy.store, NATIVE, (30, 40, 6, 10))
    assert lazy.cells_held() == 60


def test_a_full_store_starts_afresh(monkeypatch):
    rgb = texture(160, 120)
    expected = [computed(Pyramid(rgb).store, number)[0] for number in (50, 51, 50)]
    monkeypatch.setattr(pyramid, "_CAPACITY", 100)
    store = Pyramid.of(Frame(rgb), 50).store
    for number, cells in zip((50, 51, 50), expected, strict=True):
        np.testing.assert_array_equal(computed(store, number)[0], cells)
        assert np.count_nonzero(store.starts[:-1] >= 0) == 1


def test_stores_in_use_never_share_memory():
    Pyramid(rgb := texture(64, 64))
    stores = [Pyramid(rgb).store for _ in range(2)]
    assert not np.may_share_memory(stores[0].full, stores[1].full)


def test_the_basis_is_orthonormal_and_holds_most_of_a_cell():
    assert pytest.approx(np.eye(6), abs=1e-6) == BASIS @ BASIS.T
    cells = features(texture(128, 128), 8, 1)[2:-2, 2:-2]
    assert np.square(cells @ BASIS.T).sum() > 0.85 * np.square(cells).sum()


@pytest.mark.parametrize(("cell_px", "step"), [(8, 0), (7.9, 0), (8.1, 1), (4, -10), (16, 10)])
def test_a_stride_gets_the_lowest_level_that_it_covers(cell_px, step):
    assert level_for(float(np.log(cell_px))) == NATIVE + step
