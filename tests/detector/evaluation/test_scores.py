import importlib.util
import json
from pathlib import Path

import numpy as np
import pytest

from detector.detections import Detections
from detector.evaluation.labelled import LabelledFrame, LabelledSet, read_set
from detector.evaluation.scores import rank, score

REFERENCE = Path(__file__).resolve().parents[4] / "shared" / "tools" / "score.py"
A, B, NOWHERE = [0, 0, 20, 50], [100, 0, 120, 50], [300, 300, 320, 350]


def boxes(rows):
    return np.array(rows, float).reshape(-1, 4)


def found(rows, scores, label="person"):
    return Detections(boxes(rows), np.array(scores, float), np.full(len(rows), label))


def one_frame(objects, ignored=(), **protocol):
    return LabelledSet("set", "person", [LabelledFrame(Path("a.png"), 0, boxes(objects), boxes(ignored))], **protocol)


@pytest.mark.parametrize(
    ("labelled", "detections", "ap"),
    [
        (one_frame([]), found([], []), 0),
        (one_frame([A]), found([], []), 0),
        (one_frame([]), found([A], [0.9]), 0),
        (one_frame([A, B]), found([A, B], [0.9, 0.1]), 1),
        (one_frame([A, B]), found([B, NOWHERE, A], [0.7, 0.8, 0.9]), (1 + 2 / 3) / 2),
        pytest.param(one_frame([A, B]), found([A, A, B], [0.9, 0.8, 0.7]), (1 + 2 / 3) / 2, id="duplicate"),
        pytest.param(one_frame([A]), found([A, NOWHERE], [0.5, 0.5]), 0.5, id="tie"),
        pytest.param(one_frame([A]), found([A], [0.9], "car"), 0, id="other label"),
        pytest.param(one_frame([A], [[250, 250, 400, 400]]), found([NOWHERE, A], [0.9, 0.8]), 1, id="in a crowd"),
        pytest.param(one_frame([A], [[305, 305, 310, 310]]), found([NOWHERE, A], [0.9, 0.8]), 0.5, id="around one"),
        pytest.param(one_frame([A], min_height=48), found([[50, 0, 60, 30], A], [0.9, 0.8]), 1, id="too short"),
        pytest.param(one_frame([A]), found([[-20, 0, 40, 50]], [0.9]), 0, id="too wide"),
        pytest.param(one_frame([A], aspect=0.41), found([[-20, 0, 40, 50]], [0.9]), 1, id="reshaped"),
        pytest.param(one_frame([A], iou=0.3), found([[-20, 0, 40, 50]], [0.9]), 1, id="at the set's own IoU"),
    ],
)
def test_average_precision(labelled, detections, ap):
    assert score(labelled, [detections]).ap == pytest.approx(ap)


def test_curve_and_operating_point():
    ranking = rank(one_frame([A, B]), [found([A, NOWHERE, B], [0.9, 0.6, 0.3])])
    np.testing.assert_allclose(ranking.det_curve(), [[0, 0, 1, 1], [1, 0.5, 0.5, 0]])
    assert ranking.summary().mr_at_1fppi == 0
    assert ranking.summary(0.6)[-2:] == (0.5, 0.5)
    assert ranking.summary(0.7)[-2:] == (1, 0.5)


def test_every_frame_needs_its_detections():
    with pytest.raises(ValueError, match="longer"):
        rank(one_frame([A]), [])


@pytest.fixture(scope="module")
def reference():
    if not REFERENCE.exists():
        pytest.skip("the reference scorer, ../shared/tools/score.py, is not beside this checkout")
    spec = importlib.util.spec_from_file_location("reference_score", REFERENCE)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def random_case(rng):
    """Coordinates and scores are coarse, so that overlaps of exactly a half and tied scores are common."""
    info = {"label": "person", "aspect": [None, 0.41][rng.integers(2)], "min_height": int(rng.choice([0, 25]))}
    info |= [{}, {"iou": 0.3}][rng.integers(2)]
    images, annotations, lines = [], [], []
    for image in range(rng.integers(1, 40)):
        images.append({"id": image, "file_name": f"{image}.png"})
        truth = 5 * rng.integers([0, 0, 2, 3], [12, 12, 8, 12], (rng.integers(6), 4))
        for box in truth.tolist():
            kind = {"category_id": int(rng.choice([1, 1, 1, 2])), "iscrowd": int(rng.random() < 0.2)}
            annotations.append({"image_id": image, "bbox": box, **kind})
        guesses = np.repeat(truth, rng.integers(3, size=len(truth)), axis=0)
        guesses = guesses + 5 * rng.choice([-1, 0, 0, 0, 1], guesses.shape)
        detections = [
            {"label": str(rng.choice(["person"] * 4 + ["car"])), "score": rng.integers(21) / 20, "box": box}
            for box in np.hstack([guesses[:, :2], guesses[:, :2] + guesses[:, 2:]]).tolist()
        ]
        lines.append({"source": f"{image}.png", "detections": detections})
    categories = [{"id": 1, "name": "person"}, {"id": 2, "name": "car"}]
    return {"info": info, "images": images, "annotations": annotations, "categories": categories}, lines


def as_detections(records):
    labels = np.array([record["label"] for record in records], str)
    return Detections(boxes([r["box"] for r in records]), np.array([r["score"] for r in records], float), labels)


@pytest.mark.parametrize("seed", range(40))
def test_agrees_with_the_reference_scorer(reference, tmp_path, seed):
    document, lines = random_case(np.random.default_rng(seed))
    (tmp_path / "labels.json").write_text(json.dumps(document))
    ours = score(read_set(tmp_path), [as_detections(line["detections"]) for line in lines], 0.4)._asdict()
    theirs = reference.score(tmp_path, lines, threshold=0.4)
    assert ours == pytest.approx({name: theirs[name] for name in ours}, abs=5.1e-5)
