import numpy as np

from tracking.ground import Ground


def people(scale):
    """Their height is 20 px at the top of a 1280x720 picture, and doubles on the way down."""
    y = np.linspace(100, 700, 12)
    return np.column_stack([scale * np.tile([200, 600, 1000], 4), scale * y, np.log(scale * 20 * 2 ** (y / 720))])


def test_what_was_learnt_carries_over_to_another_frame_size():
    small, large = Ground(1280, 720), Ground(1920, 1080)
    small.learn(people(1), np.ones(12), 1.0)
    large.restore(small.state())
    for error in 0, 0.3, 1.5:
        before, after = (np.float32(people(scale) + np.array([0, 0, error])) for scale in (1, 1.5))
        np.testing.assert_allclose(large.fit(after), small.fit(before), atol=1e-4)
    assert large.fit(np.float32(people(1.5))).min() > 0.5


def test_it_knows_nothing_at_first_and_then_learns_which_sizes_cannot_be():
    ground, rng = Ground(320, 240), np.random.default_rng(0)
    probes = np.float32(
        [[160, 60, np.log(50)], [160, 190, np.log(100)], [160, 60, np.log(150)], [160, 190, np.log(33)]]
    )
    assert ground.fit(probes).tolist() == [0] * 4
    assert not ground.excludes(probes).any()
    for x, y in rng.uniform([0, 50], [320, 200], (200, 2)):
        ground.learn(np.array([[x, y, np.log(50 * 2 ** ((y - 60) / 130))]]), np.array([0.9]), 0.1)
    np.testing.assert_allclose(ground.fit(probes), [1, 1, -1, -1], atol=0.3)
    assert ground.excludes(probes).tolist() == [False, False, True, True]
