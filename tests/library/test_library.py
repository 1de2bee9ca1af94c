import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import mspw
from app.cli import main
from tests.app.support.media import scene, write_video
from tests.support.manual import examples


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(scene()).save("gate.jpg")
    write_video("gate.mp4", 8)
    return tmp_path


def test_the_examples_in_the_docs_run(folder, capsys):
    for _, code in examples("docs/python.md"):
        exec(code, {})
    first, *rest = capsys.readouterr().out.splitlines()
    assert first.startswith("person ") and rest == ["people: 1", "in the last frame: 1"]
    assert np.abs(np.array(Image.open("gate-boxes.jpg"), int) - scene()).max() > 100


@pytest.mark.parametrize("name", ["gate.jpg", "gate.mp4"])
def test_it_finds_what_the_command_finds(folder, capsys, name):
    assert main(["detect", name]) == 0
    printed = [json.loads(line)["detections"] for line in capsys.readouterr().out.splitlines()]
    detector = mspw.Detector()
    results = [detector.detect(folder / name)] if name.endswith("jpg") else list(detector.track(folder / name))
    assert [each.boxes_xyxy.round(1).tolist() for each in results] == [[d["box"] for d in each] for each in printed]
    assert [each.track_ids.tolist() for each in results] == [[each[0].get("track_id", -1)] for each in printed]


def test_frames_may_come_as_views_of_one_buffer_that_is_filled_again():
    def frames():
        bgr = np.empty_like(scene())
        for step in range(6):
            bgr[:] = scene(step)[..., ::-1]
            yield bgr[..., ::-1]

    results = list(mspw.Detector().track(frames(), fps=5))
    assert [(each.frame, each.time_s, each.track_ids.tolist()) for each in results] == [
        (i, i / 5, [1]) for i in range(6)
    ]
    np.testing.assert_array_equal(results[0].image, scene(0))


def test_an_empty_result_has_arrays_of_the_right_shapes():
    result = mspw.Detector().detect(scene(empty=True))
    assert (len(result), result.boxes_xyxy.shape, result.track_ids.shape) == (0, (0, 4), (0,))
    np.testing.assert_array_equal(result.draw(), result.image)


@pytest.mark.parametrize("image", [scene() / 255, scene()[..., 0], scene()[:0], None])
def test_an_array_that_is_no_picture_is_refused(image):
    with pytest.raises(mspw.InputError, match="RGB bytes"):
        mspw.Detector().detect(image)


def test_mistakes_name_their_cause(folder):
    with pytest.raises(mspw.ModelError, match="no model is named 'persons'"):
        mspw.Detector("persons")
    with pytest.raises(mspw.InputError, match=r"gate\.mp4: not an image"):
        mspw.Detector().detect("gate.mp4")
    with pytest.raises(mspw.InputError, match="no such video file"):
        next(mspw.Detector().track("gone.mp4"))


def test_importing_it_leaves_the_programs_threads_alone(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    code = "import os, sys, mspw; print('OPENBLAS_NUM_THREADS' in os.environ, 'fastapi' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "False"]


def test_the_command_prints_the_version(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"mspw {mspw.__version__}\n"
