import cv2
import numpy as np
import pytest

from detector.frame import Frame
from tracking.motion import Motion

CLUTTER = cv2.resize(np.random.default_rng(0).uniform(30, 200, (40, 54, 3)), (640, 480), interpolation=cv2.INTER_CUBIC)
PROBES = np.float32([[x, y, np.log(24)] for x in range(40, 601, 20) for y in range(40, 441, 40)])
PERSON = np.flatnonzero((PROBES[:, :2] == (300, 200)).all(axis=1)).tolist()


def seen(shift=(0, 0), gain=1.0, noise=0.0, has_person=False, seed=0):
    scene = CLUTTER.copy()
    if has_person:
        scene[188:212, 296:304] = 245
    moved = cv2.warpAffine(
        scene, np.float32([[1, 0, shift[0]], [0, 1, shift[1]]]), (640, 480), borderMode=cv2.BORDER_REFLECT
    )
    return Frame(
        (gain * moved + np.random.default_rng(seed).normal(0, noise, scene.shape)).clip(0, 255).astype(np.uint8)
    )


def moving(motion):
    return np.flatnonzero(motion.share(PROBES) > 0.12).tolist()


@pytest.mark.parametrize("has_person", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_a_small_person_is_a_change_and_sway_light_and_noise_are_none(seed, has_person):
    rng, motion = np.random.default_rng(seed), Motion(20)
    noise = rng.uniform(0, 8)
    motion.update(seen(noise=noise, seed=100), 0.0)
    motion.update(seen(rng.uniform(-3, 3, 2), rng.uniform(0.75, 1.1), noise, has_person), 0.2)
    assert moving(motion) == PERSON * has_person


def test_a_change_is_forgotten_once_the_picture_has_settled():
    motion = Motion(20)
    motion.update(seen(), 0.0)
    found = []
    for step in range(1, 10):
        motion.update(seen(has_person=True), step / 5)
        found.append(moving(motion))
    assert found[:3] == [PERSON] * 3
    assert found[-1] == []
    assert motion.is_still
