import json
from pathlib import Path

import pytest
from PIL import Image

from detector.training.sources import Photo, as_boxes, images_in, read_coco, read_voc, read_yolo


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    for name in ("a.png", "b.png"):
        Image.new("RGB", (200, 100), (255, 10, 0)).save(tmp_path / name)
    return tmp_path


@pytest.fixture
def coco(folder: Path) -> Path:
    document = {
        "images": [{"id": 1, "file_name": "a.png"}, {"id": 2, "file_name": "b.png"}],
        "categories": [{"id": 1, "name": "person"}, {"id": 2, "name": "helmet"}],
        "annotations": [
            {"image_id": 1, "category_id": 1, "bbox": [10, 20, 30, 40]},
            {"image_id": 1, "category_id": 1, "bbox": [0, 0, 5, 5], "iscrowd": 1},
            {"image_id": 1, "category_id": 1, "bbox": [7, 7, 0, 9]},
            {"image_id": 2, "category_id": 2, "bbox": [1, 2, 3, 4]},
        ],
    }
    (folder / "labels.json").write_text(json.dumps(document))
    return folder / "labels.json"


def test_coco_parts_objects_from_crowds_and_drops_empty_boxes(coco: Path) -> None:
    first, second = read_coco(coco, "person", complete=False)
    assert (first.boxes.tolist(), first.ignored.tolist()) == ([[10, 20, 40, 60]], [[0, 0, 5, 5]])
    assert second.boxes.shape == (0, 4)
    assert not first.complete
    assert first.read()[0, 0].tolist() == [255, 10, 0]


def test_an_unknown_label_lists_the_known_ones(coco: Path) -> None:
    with pytest.raises(ValueError, match="helmet, person"):
        read_coco(coco, "car")


def test_yolo_reads_boxes_and_outlines_of_one_class(folder: Path) -> None:
    (folder / "a.txt").write_text("0 0.5 0.5 0.25 0.5\n\n1 0.5 0.5 1 1\n0 0.125 0.25 0.5 0.5 0.25 0.75")
    first, second = read_yolo(folder, folder, 0)
    assert first.boxes.tolist() == [[75, 25, 125, 75], [25, 25, 100, 75]]
    assert len(second.boxes) == 0


def test_voc_ignores_difficult_objects_and_skips_unannotated_photos(folder: Path) -> None:
    box = "<bndbox><xmin>1</xmin><ymin>11</ymin><xmax>20</xmax><ymax>30</ymax></bndbox>"
    objects = [("person", 0), ("person", 1), ("dog", 0)]
    body = "".join(f"<object><name>{name}</name><difficult>{hard}</difficult>{box}</object>" for name, hard in objects)
    (folder / "a.xml").write_text(f"<annotation>{body}</annotation>")
    (photo,) = read_voc(folder, folder, "person")
    assert photo.boxes.tolist() == photo.ignored.tolist() == [[0, 10, 20, 30]]


def test_missing_files_are_named(tmp_path: Path) -> None:
    with pytest.raises(ValueError, match="absent is not a folder"):
        images_in(tmp_path / "absent")
    with pytest.raises(ValueError, match=r"absent\.png is not a readable image"):
        Photo(tmp_path / "absent.png", as_boxes([]), as_boxes([])).read()
