import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detector.classifiers.haar import read_haar, reading
from detector.classifiers.haar.reading import read_cascade
from detector.frame import Frame
from detector.modelfile import ModelError
from detector.options import SearchOptions
from tests.support.faces import CASCADES, portrait
from tracking.pipeline import Footage, Pipeline

UPRIGHT = "<rects><_>1 2 8 6 -1.</_><_>1 2 4 6 2.</_></rects><tilted>0</tilted>"
TILTED = "<rects><_>6 0 4 4 -1.</_><_>6 0 2 4 2.</_></rects><tilted>1</tilted>"
# One stage of one tree with two nodes, in each layout.
NEW = f"""<?xml version="1.0"?>
<opencv_storage><cascade><stageType>BOOST</stageType><featureType>HAAR</featureType>
<height>10</height><width>12</width>
<stages><_><stageThreshold>0.25</stageThreshold><weakClassifiers><_>
<internalNodes>0 1 0 0.01 -1 -2 1 -0.02</internalNodes><leafValues>-1. 0.5 -0.75</leafValues>
</_></weakClassifiers></_></stages>
<features><_>{UPRIGHT}</_><_>{TILTED}</_></features></cascade></opencv_storage>"""
OLD = f"""<?xml version="1.0"?>
<opencv_storage><thing type_id="opencv-haar-classifier"><size>12 10</size>
<stages><_><trees><_>
<_><feature>{UPRIGHT}</feature><threshold>0.01</threshold><left_val>-1.</left_val><right_node>1</right_node></_>
<_><feature>{TILTED}</feature><threshold>-0.02</threshold><left_val>0.5</left_val><right_val>-0.75</right_val></_>
</_></trees><stage_threshold>0.25</stage_threshold><parent>-1</parent><next>-1</next></_></stages>
</thing></opencv_storage>"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(content):
        path = tmp_path_factory.getbasetemp() / "thing.xml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize("file", CASCADES, ids=lambda path: path.stem)
def test_every_cascade_of_opencv_is_read_whole(file):
    text, cascade = file.read_text(errors="replace"), read_cascade(file)
    assert len(cascade.ends) == len(re.findall("<stage_?[Tt]hreshold>", text))
    assert (cascade.places == 0).sum() == text.count("<internalNodes>") + text.count("root node")


@pytest.mark.parametrize(
    "content",
    [
        OLD,
        NEW.replace("\n", "\r\n").encode("utf-8-sig"),
        NEW.encode("utf-16"),
        "\n  " + NEW,
        NEW.replace("HAAR", '\n  "HAAR" '),
        NEW.replace("<opencv_storage>", "<!------ Castrillón ------>\n<opencv_storage>").encode("latin-1"),
    ],
    ids=["old layout", "notepad", "utf-16", "blank first line", "quoted", "ruled comment"],
)
def test_a_cascade_is_the_same_however_it_is_saved(saved, content):
    clean, other = read_cascade(saved(NEW)).arrays(), read_cascade(saved(content)).arrays()
    assert clean["leaves"].tolist() == [[-1, 0], [0.5, -0.75]]
    assert all(np.array_equal(clean[name], other[name]) for name in clean)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not XML"),
        (NEW[:300], "damaged"),
        (NEW.replace('"1.0"', '"1.0" encoding="nonsense"'), "not XML"),
        ("<html><body>haarcascade_eye.xml</body></html>", "not an OpenCV cascade"),
        (NEW.replace("HAAR", "LBP"), "'LBP', and only HAAR"),
        (NEW.replace("HAAR", "HOG"), "'HOG', and only HAAR"),
        (NEW.replace("<width>12</width>", ""), "<width> is missing"),
        (NEW.replace(">12<", ">1200<"), "window is 1200x10"),
        (NEW.replace("1 2 8 6", "5 2 8 6"), "outside the window"),
        (NEW.replace("6 0 4 4", "3 0 4 4"), "outside the window"),
        (NEW.replace("1 2 8 6", "1 2 8"), "each of 5 numbers"),
        (NEW.replace("0.25", "0,25"), "<stageThreshold> holds a faulty number"),
        (NEW.replace("0.25", "1e99"), "not finite"),
        (NEW.replace("-1 -2 1", "-1 -2 2"), "not in the file"),
        (NEW.replace("-1 -2 1", "-1 -3 1"), "not in the file"),
        (NEW.replace("-1 -2 1", "1 -2 1"), "form a tree"),
        (NEW.replace(" -0.75", ""), "holds 2 numbers, and should hold 3"),
        (re.sub("<stages>.*</stages>", "<stages/>", NEW, flags=re.DOTALL), "no stages"),
        (OLD.replace("<right_node>1", "<right_node>2"), "form a tree"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_faulty_cascade_is_refused_in_one_line(saved, content, message):
    with pytest.raises(ModelError, match=message) as refusal:
        read_cascade(saved(content))
    assert "thing.xml" in str(refusal.value) and "\n" not in str(refusal.value)


def test_a_missing_or_huge_file_is_refused(saved, tmp_path, monkeypatch):
    with pytest.raises(ModelError, match="No such file"):
        read_cascade(tmp_path / "absent.xml")
    monkeypatch.setattr(reading, "MAX_BYTES", 100)
    with pytest.raises(ModelError, match="larger than"):
        read_cascade(saved(NEW))


WORDS = st.sampled_from(["", "nan", "inf", "x", "1 1", "1e30", str(2**63 - 1), str(10**30)]) | st.integers(-3, 300)


@given(st.sampled_from([NEW, OLD]), WORDS, st.data())
def test_any_changed_number_is_refused_or_runs(saved, text, word, data):
    number = data.draw(st.sampled_from(list(re.finditer(r"-?\d[\d.]*", text))[1:]))
    try:
        model = read_haar(saved(f"{text[: number.start()]}{word}{text[number.end() :]}"))
    except ModelError as error:
        assert "thing.xml" in str(error)
        return
    found = (
        Pipeline([model], SearchOptions(budget=200), Footage.STILL).update(Frame(portrait(30, (40, 40))), 0).detections
    )
    assert ((found.scores >= 0) & (found.scores <= 1)).all()
