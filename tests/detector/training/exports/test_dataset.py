"""Each layout holds the same photos, with a car at CAR and a dog at DOG."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from detector.evaluation.coco import LabelsError
from detector.training.exports.dataset import read_dataset
from detector.training.exports.formats import voc_sheet, yolo_sheet

CAR, DOG = [20, 10, 100, 50], [120, 40, 160, 90]
NAMES = [f"p{index}" for index in range(6)]
YOLO = "1 0.3 0.3 0.4 0.4\n0 0.7 0.65 0.2 0.5\n"


def decode(path):
    with Image.open(path) as image:
        return np.array(ImageOps.exif_transpose(image).convert("RGB"))


def write(folder, files, encode=str.encode):
    """None stands for a photo."""
    for name, text in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (200, 100)).save(path, "JPEG") if text is None else path.write_bytes(encode(text))
    return folder


def each(pattern, content=None, names=NAMES):
    return {pattern.format(name): content(name) if callable(content) else content for name in names}


def coco(pattern, names=NAMES, car=None, size=(200, 100)):
    images = [
        {"id": i, "file_name": pattern.format(name), "width": size[0], "height": size[1]}
        for i, name in enumerate(names)
    ]
    marks = [{"category_id": 2, **(car or {"bbox": [20, 10, 80, 40]})}, {"category_id": 1, "bbox": [120, 40, 40, 50]}]
    annotations = [{"image_id": index, **mark} for index in range(len(names)) for mark in marks]
    categories = [{"id": 0, "name": "car"}, {"id": 1, "name": "dog"}, {"id": 2, "name": "car"}]
    return json.dumps({"images": images, "annotations": annotations, "categories": categories}, indent=1)


def voc(name):
    objects = "".join(
        f"<object><name>{label}</name>\n<bndbox>\n<xmin>{x1 + 1}</xmin><ymin>{y1 + 1}</ymin>\n"
        f"<xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox></object>\n"
        for label, (x1, y1, x2, y2) in (("car", CAR), ("dog", DOG))
    )
    head = f"<filename>{name}.jpg</filename><size><width>200</width><height>100</height></size>"
    return f'<?xml version="1.0" encoding="utf-8"?>\n<annotation>{head}\n{objects}</annotation>\n'


ULTRALYTICS = {
    "data.yaml": "path: C:\\sets\nnames:\n  0: dog\n  1: car\n",
    **each("images/train/{}.jpg"),
    **each("labels/train/{}.txt", YOLO),
    **each("images/val/{}.jpg", names=NAMES[:2]),
    **each("labels/val/{}.txt", YOLO, NAMES[:2]),
}
LABELIMG_VOC = {**each("{}.JPG"), **each("{}.xml", voc)}
LABELIMG_YOLO = {"classes.txt": "dog\ncar\n", **each("{}.jpg"), **each("{}.txt", YOLO)}
LABEL_STUDIO = {"result.json": coco("..\\media\\upload\\{}.jpg"), **each("images/{}.jpg")}
EXPORTS = {
    "Ultralytics": (ULTRALYTICS, 6, 2),
    "labelImg VOC": (LABELIMG_VOC, 5, 1),
    "labelImg YOLO": (LABELIMG_YOLO, 5, 1),
    "Label Studio COCO": (LABEL_STUDIO, 5, 1),
    "polygons": (
        {
            "a.json": coco("{}.jpg", car={"bbox": [], "segmentation": [[20, 10, 100, 30, 60, 50]]}),
            "._a.json": '"images" "annotations"',
            **each("{}.jpg"),
        },
        5,
        1,
    ),
    "CVAT COCO": (
        {
            "annotations/instances_Train.json": coco("{}.jpg"),
            "annotations/instances_Validation.json": coco("{}.jpg", NAMES[:2]),
            "annotations/captions_Train.json": '{"images": [], "annotations": [{"caption": ""}]}',
            **each("images/Train/{}.jpg"),
            **each("images/Validation/{}.jpg", names=NAMES[:2]),
        },
        6,
        2,
    ),
    "CVAT YOLO": (
        {
            "obj.names": "dog\ncar",
            "train.txt": "data/obj_train_data/p0.jpg\n",
            **each("obj_train_data/{}.jpg"),
            **each("obj_train_data/{}.txt", YOLO),
            **each("obj_Validation_data/{}.jpg", names=NAMES[:2]),
            **each("obj_Validation_data/{}.txt", YOLO, NAMES[:2]),
        },
        6,
        2,
    ),
    "CVAT VOC": (
        {
            "ImageSets/Main/val.txt": "p0\np3\n",
            **each("JPEGImages/{}.jpg"),
            **each("SegmentationClass/{}.png"),
            **each("Annotations/{}.xml", voc),
        },
        4,
        2,
    ),
    "Roboflow COCO": (
        {
            name: text
            for split, names in (("train", NAMES), ("valid", NAMES[:2]), ("test", NAMES[:3]))
            for name, text in {
                f"{split}/_annotations.coco.json": coco("{}.jpg", names),
                **each(split + "/{}.jpg", names=names),
            }.items()
        },
        6,
        2,
    ),
    "Roboflow outlines": (
        {
            "data.yaml": "nc: 2\nnames: ['no', 'Car']\n",
            "README.roboflow.txt": "Exported",
            **each("train/images/{}_jpg.rf.1.jpg"),
            **each("train/labels/{}_jpg.rf.1.txt", "1 0.1 0.1 0.5 0.3 0.3 0.5"),
        },
        5,
        1,
    ),
}
ENCODINGS = {
    "plain": str.encode,
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
}


def read(folder, *classes):
    return read_dataset([folder], classes or ["car"], decode)


def photos_of(dataset):
    return [photo for part in dataset.parts for photo in part.training + part.validation]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("tool", EXPORTS)
def test_every_export_gives_the_same_boxes(tmp_path, tool, encoding):
    files, training, validation = EXPORTS[tool]
    dataset = read(write(tmp_path, files, ENCODINGS[encoding]))
    assert (len(dataset.parts[0].training), len(dataset.validation)) == (training, validation)
    assert dataset.is_held_out == (validation == 1)
    assert len({photo.path for photo in photos_of(dataset)}) == training + validation
    for photo in photos_of(dataset):
        np.testing.assert_allclose(photo.boxes, [CAR], atol=1e-3)


def test_classes_merge_and_a_missing_one_lists_those_present(tmp_path):
    write(tmp_path, LABELIMG_VOC)
    assert read(tmp_path, "car", "dog").validation[0].boxes.tolist() == [CAR, DOG]
    with pytest.raises(LabelsError, match=r"'van'.* car \(6\), dog \(6\)"):
        read(tmp_path, "car", "van")


def test_yolo_photos_without_objects_are_background(tmp_path):
    write(tmp_path, {**LABELIMG_YOLO, "blank.jpg": None, "blank.txt": "", "bare.jpg": None, "runs/plot.jpg": None})
    assert {photo.path.name for photo in photos_of(read(tmp_path)) if not len(photo.boxes)} == {"blank.jpg", "bare.jpg"}


def test_splits_may_be_given_as_folders_and_a_repeated_one_counts_once(tmp_path):
    files = {"data.yaml": "names: [dog, car]"}
    for split in ("train", "valid"):
        files |= each(split + "/images/{}.jpg") | each(split + "/labels/{}.txt", YOLO)
    write(tmp_path, files)
    dataset = read_dataset([tmp_path / "train", tmp_path / "valid", tmp_path / "train"], ["car"], decode)
    assert dataset.counts() == {"training": {"photos": 6, "objects": 6}, "validation": {"photos": 6, "objects": 6}}


def test_distorted_copies_of_a_photo_are_held_out_together(tmp_path):
    names = [f"{name}.rf.{copy}" for name in NAMES for copy in "abc"]
    held = read(write(tmp_path, each("{}.jpg", names=names) | each("{}.txt", YOLO, names)), "1").validation
    assert (len(held), len({photo.path.name[:2] for photo in held})) == (3, 1)


@pytest.mark.parametrize("labelled_upright", [True, False])
@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_boxes_stay_on_the_pixels_of_a_turned_photo(tmp_path, orientation, labelled_upright):
    stored, exif = Image.new("L", (200, 100)), Image.Exif()
    stored.paste(255, CAR)
    exif[ExifTags.Base.Orientation] = orientation
    for name in NAMES:
        stored.save(tmp_path / f"{name}.png", exif=exif)
    upright = Image.fromarray(decode(tmp_path / "p0.png"))
    shown = upright if labelled_upright else stored
    x1, y1, x2, y2 = shown.getbbox()
    document = json.loads(coco("{}.png", car={"bbox": [x1, y1, x2 - x1, y2 - y1]}, size=shown.size))
    document["annotations"] = document["annotations"][::2]
    write(tmp_path, {"labels.json": json.dumps(document)})
    assert read(tmp_path).validation[0].boxes.tolist() == [list(upright.getbbox())]


@pytest.mark.parametrize(
    ("files", "name", "old", "new", "fault"),
    [
        (LABELIMG_YOLO, "p2.txt", "0.65", "65", r"p2\.txt:2: 65 is out of range"),
        (LABELIMG_YOLO, "p2.txt", "0.65", "0,65", r"p2\.txt:2: '0,65' is not a number"),
        (LABELIMG_YOLO, "p2.txt", "0.65", "nan", r"p2\.txt:2: 'nan' is not a number"),
        (LABELIMG_YOLO, "p2.txt", "0 0.7", "2 0.7", r"p2\.txt:2: class 2 is unknown"),
        (LABELIMG_YOLO, "p2.txt", " 0.65", "", r"p2\.txt:2: expected a class, then 4 numbers"),
        (LABELIMG_YOLO, "lost.txt", "", YOLO, r"lost\.txt: its photo lost is not in"),
        (LABELIMG_YOLO, "p2.jpg", "", "text", r"p2\.jpg: cannot identify"),
        (LABELIMG_YOLO, "p2.png", "", None, r"p2\.txt: its photo could be"),
        (ULTRALYTICS, "data.yaml", "1: car", "1: [car", r"data\.yaml:\d+: faulty YAML"),
        (LABELIMG_VOC, "p2.xml", ">160<", ">wide<", r"p2\.xml:10: xmax: 'wide' is not a number"),
        (LABELIMG_VOC, "p2.xml", ">160<", ">900<", r"p2\.xml:7: the box \(120, 40, 900, 90\) is out of range"),
        (LABELIMG_VOC, "p2.xml", ">160<", ">60<", r"p2\.xml:7: the box has a negative width"),
        (LABELIMG_VOC, "p2.xml", "<xmax>160</xmax>", "", r"p2\.xml:7: the object has no bndbox/xmax"),
        (LABELIMG_VOC, "p2.xml", "160</xmax>", "160", r"p2\.xml:10: faulty XML"),
        (LABELIMG_VOC, "p2.xml", ">200<", ">400<", r"p2\.JPG: the photo is 200x100, but .*p2\.xml .* 400x100"),
        (LABEL_STUDIO, "result.json", "p2.jpg", "p9.jpg", r"result\.json: its photo .*p9\.jpg is not in"),
        (LABEL_STUDIO, "result.json", "120", '"left"', r"result\.json .*annotations\.1\.bbox\.0"),
        (LABEL_STUDIO, "result.json", "120", "520", r"result\.json: annotations\.1 \(on .*p0\.jpg\).*out of range"),
        (LABEL_STUDIO, "result.json", '"category_id": 1', '"category_id": 7', "no category has the id 7"),
        (LABEL_STUDIO, "result.json", '"image_id": 1', '"image_id": 77', "no image has the id 77"),
        (LABEL_STUDIO, "result.json", '"annotations": [', "", r"result\.json .*Invalid JSON.* line \d+"),
    ],
)
def test_a_fault_names_its_place(tmp_path, files, name, old, new, fault):
    write(tmp_path, files | {name: files[name].replace(old, new, 1) if old else new})
    with pytest.raises(LabelsError, match=fault) as caught:
        read(tmp_path)
    assert len(caught.value.faults) == 1


def test_all_faults_are_told_at_once(tmp_path):
    write(tmp_path, LABELIMG_YOLO | {"p1.txt": "x\n1 2 3 4 5", "p4.jpg": ""})
    with pytest.raises(LabelsError) as caught:
        read(tmp_path)
    assert [re.search(r"p\d[^ ]*", fault.removeprefix(str(tmp_path)))[0] for fault in caught.value.faults] == [
        "p1.txt:1:",
        "p1.txt:2:",
        "p4.jpg:",
    ]


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ({}, "0 photos and no labels"),
        (each("{}.jpg"), "6 photos and no labels"),
        ({"a.jpg": None, "a.xml": voc("a")}, "at least 5"),
    ],
)
def test_a_folder_without_enough_is_refused(tmp_path, files, fault):
    with pytest.raises(LabelsError, match=fault):
        read(write(tmp_path, files))


@given(st.lists(st.sampled_from(["0", "1", "0.5", "-1", "1e999", "x", "\n", "\0", "é"]), max_size=12))
def test_a_yolo_line_is_a_box_or_a_fault(tmp_path_factory, fields):
    file, faults, text = tmp_path_factory.getbasetemp() / "a.txt", [], "  " + " ".join(fields)
    file.write_text(text, encoding="utf-8")
    marks = yolo_sheet(file, {0: "dog"}, faults).marks
    assert len(marks) + len(faults) == sum(bool(line.split()) for line in text.splitlines())
    assert all(mark.name == "dog" and np.isfinite(mark.box).all() for mark in marks)


@given(st.integers(0, len(voc("a")) - 3))
def test_xml_that_is_cut_short_is_a_fault(tmp_path_factory, length):
    file, faults = tmp_path_factory.getbasetemp() / "a.xml", []
    file.write_text(voc("a")[:length])
    assert (voc_sheet(file, faults).marks, len(faults)) == ([], 1)


def test_a_yolo_box_that_overhangs_its_photo_a_little_is_cut_to_it(tmp_path):
    files = {**each("{}.jpg"), **each("{}.txt", "0 0.5 0.3 1.08 0.4\n"), "classes.txt": "car\n"}
    np.testing.assert_allclose(read(write(tmp_path, files)).validation[0].boxes, [[0, 10, 200, 50]], atol=1e-3)


def test_a_no_break_space_makes_no_second_class(tmp_path):
    files = {**each("{}.jpg"), **each("{}.txt", YOLO), "classes.txt": "tipper truck\nTipper\u00a0truck\n"}
    assert len(read(write(tmp_path, files), "tipper truck").validation[0].boxes) == 2
