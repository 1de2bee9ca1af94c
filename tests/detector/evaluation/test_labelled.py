import json

import pytest

from detector.evaluation.labelled import LabelsError, read_set

PHOTOS = {
    "info": {"min_height": 48},
    "images": [{"id": 7, "file_name": "images/a.png"}, {"id": 8, "file_name": "images/b.png"}],
    "categories": [{"id": 1, "name": "person"}, {"id": 2, "name": "car"}],
    "annotations": [
        {"image_id": 7, "category_id": 1, "bbox": [10, 20, 30, 60]},
        {"image_id": 7, "category_id": 1, "bbox": [0, 0, 10, 47]},
        {"image_id": 7, "category_id": 1, "bbox": [0, 0, 90, 90], "iscrowd": 1},
        {"image_id": 8, "category_id": 2, "bbox": [0, 0, 90, 50]},
    ],
}


def write(folder, **changes):
    (folder / "labels.json").write_text(json.dumps(PHOTOS | changes))
    return folder


def test_crowds_and_short_objects_are_ignored(tmp_path):
    first, second = read_set(write(tmp_path)).frames
    assert first.path == tmp_path / "images" / "a.png"
    assert first.objects.tolist() == [[10, 20, 40, 80]]
    assert first.ignored.tolist() == [[0, 0, 10, 47], [0, 0, 90, 90]]
    assert second.objects.shape == second.ignored.shape == (0, 4)


def test_another_label_can_be_chosen(tmp_path):
    assert [len(frame.objects) for frame in read_set(write(tmp_path), "car").frames] == [0, 1]


def test_frames_of_a_video(tmp_path):
    labelled = read_set(write(tmp_path, info={"video": "v.mp4"}, images=[{"id": 7, "frame": 3}]))
    assert labelled.video == tmp_path / "v.mp4"
    assert labelled.frames[0][:2] == (labelled.video, 3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"images": []}, "lists no images"),
        ({"images": [{"id": 1}]}, "image 1 has no file_name"),
        ({"info": {"video": "v.mp4"}}, "image 7 has no frame"),
        ({"info": {"label": "face"}}, "no label 'face'; it has: car, person"),
        ({"annotations": [{"image_id": 7, "category_id": 1, "bbox": [1, 2]}]}, r"annotations\.0\.bbox"),
    ],
)
def test_faults_are_named(tmp_path, changes, message):
    with pytest.raises(LabelsError, match=message):
        read_set(write(tmp_path, **changes))


def test_missing_and_broken_files(tmp_path):
    with pytest.raises(LabelsError, match="cannot read"):
        read_set(tmp_path)
    (tmp_path / "labels.json").write_text("{")
    with pytest.raises(LabelsError, match="Invalid JSON"):
        read_set(tmp_path)
