import io
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from detector.catalog import load_model_file
from detector.classifiers.dpm import Dpm
from detector.classifiers.dpm.latentsvm import parse_latentsvm
from detector.classifiers.dpm.matlab import parse_mat
from detector.classifiers.dpm.star import Stars
from detector.frame import Frame
from detector.modelfile import ModelError, write_model
from detector.options import SearchOptions
from tests.app.support.media import PERSON_HEIGHT, PERSON_TOP, PERSON_X
from tests.app.support.media import scene as person_scene
from tests.support.dpm_models import as_mat, as_xml, badge_model, random_component, scene, texture
from tracking.pipeline import Footage, Pipeline

PUBLISHED = Path(__file__).parents[5] / "shared" / "dpm"
COMPONENT = random_component(np.random.default_rng(0), 3, 4)
XML, MAT = as_xml([COMPONENT]), as_mat(COMPONENT)

needs_published = pytest.mark.skipif(not PUBLISHED.exists(), reason="../shared/dpm is absent")


def load(folder, name, content):
    (folder / name).write_bytes(content)
    return load_model_file(folder / name)


def best(model, rgb):
    found = Pipeline([model], SearchOptions("sliding"), Footage.STILL).update(Frame(rgb), 0).detections
    return found.boxes_xyxy[0], found.scores[0]


def foreign_mat():
    savemat(file := io.BytesIO(), {"coeff": np.eye(3)})
    return file.getvalue()


@pytest.mark.parametrize("prefix", [b"", b"\xef\xbb\xbf", b'<?xml version="1.0" encoding="UTF-8"?>\r\n'])
def test_xml_gives_its_components_and_takes_its_label_from_its_name(tmp_path, prefix):
    components = [COMPONENT, random_component(np.random.default_rng(1), 5, 2)]
    model, expected = load(tmp_path, "sofa.xml", prefix + as_xml(components, -1.05)), Stars.of(components)
    assert (model.profile.label, model.profile.threshold, model.profile.object_px) == ("sofa", -1.05, 40)
    np.testing.assert_array_equal(model.stars.weights[..., :31], expected.weights[..., :31])
    np.testing.assert_array_equal(model.stars.places, expected.places)
    np.testing.assert_array_equal(model.stars.deformations, expected.deformations)
    np.testing.assert_array_equal(model.stars.biases[:, 0], expected.biases[:, 1])


def test_mat_gives_its_components(tmp_path):
    model = load(tmp_path, "any.mat", MAT)
    assert (model.profile.label, model.profile.object_px, model.stars.small_px) == ("badge", 24, 16)
    for name, expected in Stars.of([COMPONENT]).arrays().items():
        if expected.ndim:
            np.testing.assert_allclose(getattr(model.stars, name)[:1], expected, atol=1e-6)


def test_an_extra_octave_halves_the_least_height_and_inriaperson_is_a_person(tmp_path):
    changes = {"class": "inriaperson", "features": {"dim": 32, "extra_octave": 1, "bias": 10}}
    profile = load(tmp_path, "any.mat", as_mat(COMPONENT, **changes)).profile
    assert (profile.label, profile.object_px) == ("person", 12)


def test_a_flipped_component_scores_the_mirror_image_alike(tmp_path):
    component = random_component(np.random.default_rng(2), 4, 4)
    model = load(tmp_path, "any.mat", as_mat(component._replace(biases=(9, 9)))).plain()
    # Off the native level, few gradients are exactly upright: those always go to the same one of two bins.
    cell_px, rgb = 8 * 2**0.3, texture(197, 100)
    windows = np.array([(column * cell_px, 5 * cell_px, np.log(4 * cell_px)) for column in range(21)])
    seen, mirrored = (model.prepare(Frame(each), 32).judge(windows) for each in (rgb, rgb[:, ::-1]))
    assert abs(mirrored.scores[::-1] - seen.scores).mean() < 0.25 * seen.scores.std()
    np.testing.assert_array_equal(model.stars.deformations[1], model.stars.deformations[0] * [1, 1, 1, -1])
    assert np.mean(mirrored.components[::-1] != seen.components) > 0.8


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", XML[: len(XML) // 2], "cut short"),
        ("a.xml", XML.replace(b"\n", b"\r\n"), "line endings"),
        ("a.xml", XML.replace(b"<P>31", b"<P>32"), "32 features"),
        ("a.xml", XML.replace(b"<NumComponents>1", b"<NumComponents>2"), "NumComponents> is 2"),
        ("a.xml", XML.replace(b"<sizeX>4", b"<sizeX>four", 1), "not a number"),
        ("a.xml", XML.replace(b"<Vx>", b"<Vx>9"), "outside its root"),
        ("a.xml", XML.replace(b"<Vx>", b"<Vx>" + b"9" * 30), "places"),
        ("a.xml", XML.replace(b"LinearTerm", b"Bias"), "lacks its <LinearTerm>"),
        ("a.xml", as_xml([COMPONENT], np.nan), "threshold"),
        ("a.xml", as_xml([]), "0 components"),
        ("a.xml", as_xml([COMPONENT._replace(root=COMPONENT.root * np.inf)]), "weights"),
        ("a.xml", as_xml([COMPONENT, COMPONENT._replace(parts=COMPONENT.parts[1:])]), "number of parts"),
        ("a" * 65 + ".xml", XML, "label"),
        ("a.mat", b"", "not a MATLAB file"),
        ("a.mat", MAT[:-99], "damaged"),
        ("a.mat", b"MATLAB 7.3 MAT-file" + bytes(999), "-v7"),
        ("a.mat", foreign_mat(), "no grammar"),
        ("a.mat", as_mat(COMPONENT, features=None), "older"),
        ("a.mat", as_mat(COMPONENT, type="G"), "not a mixture of star models"),
        ("a.mat", as_mat(COMPONENT, sbin=6), "8 px"),
        ("a.mat", as_mat(COMPONENT, blocks=None), "incomplete"),
        ("a.mat", as_mat(COMPONENT, start=99), "incomplete"),
        ("a.mat", bytes(17 << 20), "larger than"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_damaged_or_foreign_file_is_refused_with_its_name_and_the_cause(tmp_path, name, content, cause):
    with pytest.raises(ModelError, match=f"{name}.*{cause}"):
        load(tmp_path, name, content)


@settings(max_examples=150)
@given(st.booleans(), st.floats(0, 1), st.binary(max_size=4), st.integers(0, 4))
def test_any_damage_gives_a_value_error_or_a_sound_model(is_xml, place, inserted, removed):
    content = XML if is_xml else MAT
    at = int(place * len(content))
    content = content[:at] + inserted + content[at + removed :]
    with suppress(ValueError):
        model = Dpm.from_published(parse_latentsvm(content, "thing") if is_xml else parse_mat(content))
        assert np.isfinite(model.floors).all()


def test_a_model_file_gives_the_same_detections(tmp_path):
    write_model(tmp_path / "badge.npz", badge_model().to_file())
    rgb = scene([(40, 40, 70)])
    np.testing.assert_equal(best(load_model_file(tmp_path / "badge.npz"), rgb), best(badge_model(), rgb))


@pytest.mark.parametrize("name", badge_model().to_file().arrays)
@pytest.mark.parametrize(
    "spoil", [lambda array: array[None], lambda array: array * np.nan, lambda array: array.astype(str)]
)
def test_a_model_file_with_a_faulty_array_is_refused(tmp_path, name, spoil):
    file = badge_model().to_file()
    write_model(tmp_path / "badge.npz", file._replace(arrays={**file.arrays, name: spoil(file.arrays[name])}))
    with pytest.raises(ModelError, match=name):
        load_model_file(tmp_path / "badge.npz")


@needs_published
def test_every_published_file_loads():
    labels = {path.name: load_model_file(path).profile.label for path in PUBLISHED.glob("*/*_final.mat")}
    assert labels == {"car_final.mat": "car", "inriaperson_final.mat": "person", "person_final.mat": "person"}
    assert len({load_model_file(path).profile.label for path in PUBLISHED.glob("latentsvm/*.xml")}) == 20


@needs_published
@pytest.mark.parametrize(
    "name", ["voc-release5/inriaperson_final.mat", "voc-release5/person_final.mat", "latentsvm/person.xml"]
)
def test_the_published_models_find_a_person(name):
    (x1, y1, x2, y2), _ = best(load_model_file(PUBLISHED / name), person_scene())
    assert ((x1 + x2) / 2, y1, y2) == pytest.approx((PERSON_X, PERSON_TOP, PERSON_TOP + PERSON_HEIGHT), abs=20)
