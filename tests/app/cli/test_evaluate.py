import json
import sys

import pytest
from PIL import Image

from app.cli import main
from tests.app.support.media import PERSON_HEIGHT, PERSON_TOP, PERSON_X, scene, write_video

PERSON = [PERSON_X - 23, PERSON_TOP, 46, PERSON_HEIGHT]


def write_labels(folder, images, info=()):
    """The person is in the first of `images`."""
    document = {
        "info": {"label": "person", "aspect": 0.41, **dict(info)},
        "images": [{"id": index, **image} for index, image in enumerate(images)],
        "annotations": [{"image_id": 0, "category_id": 1, "bbox": PERSON}],
        "categories": [{"id": 1, "name": "person"}, {"id": 2, "name": "car"}],
    }
    (folder / "labels.json").write_text(json.dumps(document))
    return folder


@pytest.fixture
def photos(tmp_path):
    Image.fromarray(scene()).save(tmp_path / "person.png")
    Image.fromarray(scene(empty=True)).save(tmp_path / "empty.png")
    return write_labels(tmp_path, [{"file_name": "person.png"}, {"file_name": "empty.png"}])


@pytest.fixture
def evaluate(capsys):
    def run(*arguments):
        status = main(["evaluate", "--model", "hog", *map(str, arguments)])
        out, error = capsys.readouterr()
        return json.loads(out) if status == 0 else error

    return run


def test_photos_are_scored(evaluate, photos):
    figures = evaluate(photos)
    assert figures.items() >= {"frames": 2, "objects": 1, "ap": 1, "mr_at_1fppi": 0, "recall": 1}.items()
    assert 0 < figures["windows"] < evaluate(photos, "--search", "sliding")["windows"]


def test_one_named_model_is_scored_as_the_named_label(evaluate, photos, capsys):
    labels = photos / "labels.json"
    labels.write_text(labels.read_text().replace('"person"', '"worker"'))
    assert evaluate(photos, "--label", "worker").items() >= {"label": "worker", "ap": 1}.items()
    assert "the model finds person" in evaluate(photos)
    assert main(["evaluate", str(photos), "--label", "worker"]) == 1
    assert "the model finds person" in capsys.readouterr().err


def test_min_score_moves_the_operating_point_and_not_the_curve(evaluate, photos):
    figures = evaluate(photos, "--min-score", 1)
    assert (figures["ap"], figures["recall"]) == (1, 0)


def test_only_the_labelled_frames_of_a_video_count(evaluate, tmp_path):
    write_video(tmp_path / "v.mp4", 6)
    figures = evaluate(write_labels(tmp_path, [{"frame": 4}], {"video": "v.mp4"}))
    assert (figures["frames"], figures["ap"]) == (1, 1)
    assert "frame 6 is labelled" in evaluate(write_labels(tmp_path, [{"frame": 6}], {"video": "v.mp4"}))


def test_the_plot_is_written(evaluate, photos):
    evaluate(photos, "--plot", photos / "det.png")
    with Image.open(photos / "det.png") as plot:
        assert plot.format == "PNG"


def test_a_plot_without_matplotlib_is_refused(evaluate, photos, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "needs matplotlib" in evaluate(photos, "--plot", photos / "det.png")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--plot", "det.txt"], "--plot needs a name"),
        (["--plot", "no/such/det.png"], "no such folder"),
        (["--label", "dog"], "no label 'dog'"),
        (["--min-score", 2], "between 0 and 1"),
    ],
)
def test_a_mistake_is_one_line(evaluate, photos, arguments, message):
    (line,) = evaluate(photos, *arguments).splitlines()
    assert message in line


def test_missing_files_are_named(evaluate, photos):
    assert "labels.json" in evaluate(photos / "elsewhere")
    (photos / "empty.png").unlink()
    assert "empty.png" in evaluate(photos)
