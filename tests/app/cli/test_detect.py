import json
import os
import pickle
import socket
import subprocess

import numpy as np
import pytest
from PIL import Image

from app.cli import main
from detector.catalog import MODELS_DIR
from tests.app.support.media import HEIGHT, WIDTH, encoded, finds_the_person, scene, write_video
from tests.app.support.server import MSPW


@pytest.fixture
def mspw(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder with photo.jpg and video.mp4. Gives its status, results and error lines."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photo.jpg").write_bytes(encoded(scene()))
    write_video(tmp_path / "video.mp4", 6)

    def run(*arguments):
        status = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err.splitlines()

    return run


def found(results):
    return [(result["windows"], result["detections"]) for result in results]


def test_one_line_a_frame_with_identities_for_video_only(mspw):
    status, (photo, *frames), errors = mspw("detect", "photo.jpg", "video.mp4")
    assert (status, errors) == (0, [])
    assert finds_the_person(photo) and finds_the_person(frames[-1])
    assert (photo["source"], photo["frame"], photo["cpu_ms"] > 0) == ("photo.jpg", 0, True)
    assert [frame["frame"] for frame in frames] == list(range(6))
    assert "track_id" not in photo["detections"][0]
    assert len({frame["detections"][0]["track_id"] for frame in frames[2:]}) == 1


def test_the_same_seed_gives_the_same_output_and_min_score_only_trims(mspw):
    everything = mspw("detect", "video.mp4", "--seed", 5, "--min-score", 0)[1]
    trimmed = [(windows, [d for d in boxes if d["score"] >= 0.5]) for windows, boxes in found(everything)]
    assert found(mspw("detect", "video.mp4", "--seed", 5)[1]) == trimmed
    assert found(mspw("detect", "video.mp4", "--seed", 6, "--min-score", 0)[1]) != found(everything)


def test_no_filter_and_a_model_file(mspw):
    by_name = mspw("detect", "video.mp4", "--no-filter", "--model", "fpdw")[1]
    assert "track_id" not in by_name[-1]["detections"][0]
    assert found(mspw("detect", "video.mp4", "--no-filter", "--model", MODELS_DIR / "fpdw.npz")[1]) == found(by_name)


def test_a_folder_is_read_in_order_past_a_bad_file(mspw, tmp_path):
    (day := tmp_path / "site" / "day 1").mkdir(parents=True)
    for name in "b.JPG", "._b.JPG", os.fsdecode(b"caf\xe9.png"):
        (day / name).write_bytes(encoded(scene()))
    (day / "a.jpg").write_text("not a photo")
    (day / "notes.txt").write_text("passed over")
    status, results, errors = mspw("detect", "site")
    assert (status, [result["source"] for result in results]) == (1, ["site/day 1/b.JPG", "site/day 1/caf\ufffd.png"])
    assert len(errors) == 1 and "a.jpg: not an image" in errors[0]


def test_draw_writes_a_photo_a_video_or_a_folder(mspw, tmp_path):
    assert mspw("detect", "photo.jpg", "--draw", "out.png")[0] == 0
    assert np.abs(np.array(Image.open("out.png"), int) - scene()).max() > 100
    assert mspw("detect", "photo.jpg", "video.mp4", "--draw", ".")[0] == 0
    assert Image.open("photo-2.jpg").size == (WIDTH, HEIGHT)
    assert len(mspw("detect", "video-2.mp4")[1]) == 6
    assert (tmp_path / "photo.jpg").read_bytes() == encoded(scene())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["detect"], "Missing argument"),
        (["detect", "nothing.jpg"], "nothing.jpg: no such file"),
        (["detect", "rtsp://admin:hunter2@127.0.0.1/a"], "mspw serve"),
        (["detect", __file__], "not a video"),
        (["detect", "photo.jpg", "--model", "persn"], "no model is named"),
        (["detect", "photo.jpg", "--model", "photo.jpg"], "photo.jpg"),
        (["detect", "photo.jpg", "--budget", "0"], "budget"),
        (["detect", "photo.jpg", "--search", "random"], "--search"),
        (["detect", "photo.jpg", "--min-score", "nan"], "between 0 and 1"),
        (["detect", "photo.jpg", "--draw", "photo.jpg"], "overwrite"),
        (["detect", "video.mp4", "--draw", "out.png"], "must end in"),
        (["serve", "nothing.mp4"], "no such video file"),
        (["serve", "rstp://admin:hunter2@127.0.0.1/a"], "must start with rtsp://"),
        (["serve", "--port", "70000"], "--port"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(mspw, arguments, cause):
    status, results, (error,) = mspw(*arguments)
    assert status and not results
    assert cause in error
    assert "hunter2" not in error


def test_a_port_in_use_is_one_line(mspw):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, (error,) = mspw("serve", "--port", taken.getsockname()[1])
    assert status == 1 and "already in use" in error


def test_no_model_file_can_run_code(mspw, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with np.load(MODELS_DIR / "fpdw.npz") as model:
        np.savez("objects.npz", **dict.fromkeys(model.files, np.array([Payload()])))
    (tmp_path / "pickle.npz").write_bytes(pickle.dumps(Payload()))
    assert [mspw("detect", "photo.jpg", "--model", name)[0] for name in ("objects.npz", "pickle.npz")] == [1, 1]
    assert not (tmp_path / "ran").exists()


def test_a_closed_pipe_ends_the_command_quietly(mspw):
    with subprocess.Popen([MSPW, "detect", "video.mp4"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
