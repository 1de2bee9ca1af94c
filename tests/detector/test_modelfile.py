import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detector.catalog import DEFAULT_MODEL, MODELS_DIR, installed_models, load_model, load_model_file
from detector.classifiers.cascade import Trees
from detector.modelfile import ModelError, read_model, write_model

FPDW = read_model(MODELS_DIR / "fpdw.npz")
SMALL = FPDW._replace(arrays=FPDW.arrays | Trees.from_arrays(FPDW.arrays).first(4).arrays())


def test_a_model_comes_back_as_written(tmp_path):
    write_model(tmp_path / "copy.npz", SMALL)
    copy = read_model(tmp_path / "copy.npz")
    assert (copy.kind, copy.profile) == (SMALL.kind, SMALL.profile)
    assert all(np.array_equal(copy.arrays[name], array) for name, array in SMALL.arrays.items())


def test_every_installed_model_loads():
    assert DEFAULT_MODEL in installed_models()
    assert all(load_model(name).profile.label for name in installed_models())


@pytest.mark.parametrize("name", ["", "nobody", "../models/fpdw", str(MODELS_DIR / "fpdw.npz")])
def test_a_name_is_never_a_path(name):
    with pytest.raises(ModelError, match="choose from"):
        load_model(name)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"features": np.full((4, 16), 60000)}, "outside its template"),
        ({"leaves": np.zeros((4, 3))}, "16 entries"),
        ({"template": np.array([500, 16, 24, 2])}, "out of range"),
        ({"calibration": np.zeros(9)}, "cannot use"),
        ({"leaves": np.full((4, 16), np.nan)}, "'leaves' holds a value that is not a finite number"),
    ],
)
def test_arrays_that_would_read_out_of_bounds_are_refused(tmp_path, change, cause):
    write_model(tmp_path / "bad.npz", SMALL._replace(arrays=SMALL.arrays | change))
    with pytest.raises(ModelError, match=cause):
        load_model_file(tmp_path / "bad.npz")


def test_a_later_format_says_so(tmp_path):
    np.savez(tmp_path / "later.npz", header=json.dumps({"format_version": 2}))
    with pytest.raises(ModelError, match="format 2"):
        load_model_file(tmp_path / "later.npz")


def test_a_pickle_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.savez(tmp_path / "trap.npz", header=np.array([Trap()]))
    with pytest.raises(ModelError):
        load_model_file(tmp_path / "trap.npz")
    assert not (tmp_path / "ran").exists()


def test_a_network_that_does_not_run_is_refused(tmp_path):
    person = read_model(MODELS_DIR / "person.npz")
    write_model(tmp_path / "bad.npz", person._replace(arrays=person.arrays | {"onnx": person.arrays["onnx"][:999]}))
    with pytest.raises(ModelError, match="network does not run"):
        load_model_file(tmp_path / "bad.npz")


@settings(max_examples=300)
@given(st.data())
def test_a_damaged_file_loads_or_raises_a_model_error(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "damaged.npz"
    write_model(path, SMALL)
    # Damage inside a member, with a right checksum, reaches the parsers behind the zip reader.
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as source, zipfile.ZipFile(path, "w") as target:
        victim = data.draw(st.sampled_from(source.namelist()))
        for name in source.namelist():
            content = bytearray(source.read(name))
            if name == victim:
                content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
            target.writestr(name, content)
    try:
        assert len(load_model_file(path).trees.floors) == 4
    except ModelError as error:
        assert "damaged.npz" in str(error)
