import io

import numpy as np
import pytest
from PIL import Image

from app.domain.streams import StreamSpec
from app.rules.blurring import blur_heads
from app.rules.engine import Verdict
from app.rules.evidence import evidence
from app.rules.objects import Moment
from detector.detections import Detections
from detector.frame import Frame
from tests.app.rules.test_rules import BLANK, START

NOISE = np.random.default_rng(0).integers(0, 256, (400, 400, 3), np.uint8)
NOBODY = Moment(0, 0, {}, [])


@pytest.mark.parametrize(
    ("label", "box", "blurred", "clear"),
    [
        pytest.param("person", (100, 100, 140, 220), [(120, 110)], [(120, 160)], id="standing"),
        pytest.param("person", (100, 100, 160, 160), [(105, 110), (155, 110)], [(130, 150)], id="crouching"),
        pytest.param("person", (100, 100, 220, 135), [(110, 117), (210, 117)], [(160, 117)], id="lying"),
        pytest.param("person", (100, 340, 220, 400), [(160, 390)], [], id="head and shoulders"),
        pytest.param("face", (100, 100, 140, 140), [(120, 138)], [], id="a face"),
        pytest.param("excavator", (100, 100, 220, 200), [], [(160, 105), (105, 150)], id="a custom class"),
    ],
)
def test_only_heads_are_blurred(label, box, blurred, clear):
    canvas = NOISE.copy()
    found = Detections(np.array([box], float), np.array([0.9]), np.array([label]))
    blur_heads(canvas, found, NOBODY, Frame(NOISE))
    changed = (canvas != NOISE).any(axis=2)
    assert [changed[y, x] for x, y in blurred + clear] == [True] * len(blurred) + [False] * len(clear)


def test_the_stamp_differs_by_camera_and_by_time():
    def corner(name, time):
        jpeg = evidence(BLANK, StreamSpec(name=name, source="a"), Verdict([], [], None, [], NOBODY, time), None)
        return Image.open(io.BytesIO(jpeg)).crop((0, 0, 400, 30)).tobytes()

    assert len({corner("gate", START), corner("yard", START), corner("gate", START.replace(second=1))}) == 3
