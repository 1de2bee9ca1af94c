"""A plug-in and a model file, through each interface."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from detector.catalog import MODELS_DIR
from tests.app.support.media import encoded, finds_the_person, scene, write_video
from tests.app.support.server import MSPW, Server, eventually, python_path
from tests.app.support.yard import CRANE, EVERYWHERE, events_of
from tests.support.manual import examples

BARREL = [120, 90, 168, 138]


def yard(step=0):
    rgb = scene(step)
    rgb[BARREL[1] : BARREL[3], BARREL[0] : BARREL[2]] = 250, 120, 20
    return rgb


def barrels_in(result):
    return [each["box"] for each in result["detections"] if each["label"] == "barrel"]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """The manual's example, really installed."""
    source, target = tmp_path_factory.mktemp("barrels"), tmp_path_factory.mktemp("site")
    code = dict(examples("docs/plug-ins.md"))
    (source / "barrels.py").write_text(code["python"])
    (source / "pyproject.toml").write_text(code["toml"])
    subprocess.run([sys.executable, "-m", "uv", "pip", "install", "--quiet", "--target", target, source], check=True)
    return python_path(target) | {"PATH": os.pathsep.join([str(Path(MSPW).parent), *os.get_exec_path()])}


@pytest.fixture(scope="module")
def service(environment, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("service"), environment=environment) as server:
        write_video(server.media_dir / "yard.mp4", [yard(step) for step in range(20)])
        (server.data_dir / "models").mkdir()
        yield server.ready()
        assert "Traceback" not in server.log


def post(service, **query):
    return service.http.post("/v1/detect", params=query, content=encoded(yard(), "PNG"))


def test_the_manuals_plug_in_runs_from_the_command_line(environment, tmp_path):
    Image.fromarray(yard()).save(tmp_path / "yard.png")
    command = dict(examples("docs/plug-ins.md"))["sh"]
    printed = subprocess.check_output(command, shell=True, cwd=tmp_path, env=os.environ | environment)
    assert np.allclose(barrels_in(json.loads(printed)), [BARREL], atol=5)


@pytest.mark.parametrize(
    "choices", [{}, {"search": "sliding"}, {"early_jump": True, "adaptive": True, "converge": True, "budget": 900}]
)
def test_a_plug_in_serves_uploads_and_streams_beside_person(service, choices):
    assert np.allclose(barrels_in(post(service, model="barrel", **choices).json()), [BARREL], atol=5)
    service.add("yard", "yard.mp4", loop=True, models=["person", "barrel"], detect_every=3, **choices)
    result = service.result("yard", lambda result: len(result["detections"]) == 2 and not result["windows"])
    assert np.allclose(barrels_in(result), [BARREL], atol=10)
    assert len({each["track_id"] for each in result["detections"]}) == 2
    assert service.stream("yard")["people"] == 1
    service.clear()


def test_a_stream_that_seeks_no_people_counts_none_and_takes_rules_only_for_its_own_labels(service):
    service.add("yard", "yard.mp4", loop=True, models=["barrel"])
    assert "seeks_people" not in service.result("yard", barrels_in)
    assert {"people": None, "watching": True}.items() <= service.stream("yard").items()
    refused = service.http.patch("/v1/streams/yard", json={"zones": [CRANE]})
    assert (refused.status_code, "a model that finds person" in refused.json()["detail"]) == (422, True)
    store = {"name": "store", "polygon": EVERYWHERE, "labels": ["barrel"]}
    service.http.patch("/v1/streams/yard", json={"zones": [store]}).raise_for_status()
    assert eventually(lambda: events_of(service, stream="yard", type="zone_entered"))[0]["label"] == "barrel"
    service.clear()


def test_a_change_that_clashes_with_the_stored_spec_is_refused(service):
    service.add("yard", "yard.mp4", budget=500)
    reply = service.http.patch("/v1/streams/yard", json={"search": "sliding"})
    assert (reply.status_code, service.stream("yard")["search"]) == (422, "particles")
    assert "particle search only" in reply.json()["detail"]
    service.clear()


def test_a_file_in_the_models_folder_is_a_model_and_is_read_again_when_replaced(service):
    file = service.data_dir / "models" / "Mine.npz"
    assert "choose from" in post(service, model=file.name).json()["detail"]
    file.write_bytes(b"half a download")
    assert {"barrel", "person", file.name} <= set(service.http.get("/v1/models").json()["models"])
    damaged = post(service, model=file.name)
    assert (damaged.status_code, damaged.json()["detail"]) == (422, "Mine.npz is damaged or is not an mspw model file")
    shutil.copy(MODELS_DIR / "person.npz", file)
    assert finds_the_person(post(service, model=file.name).json())
    file.write_bytes(b"")
    assert post(service, model=file.name).status_code == 422


@pytest.mark.parametrize("name", ["../outside.npz", "{data}/outside.npz", ".hidden.npz", "../token", ""])
def test_a_models_name_is_never_a_path(service, name):
    for file in "outside.npz", "models/.hidden.npz":
        shutil.copy(MODELS_DIR / "person.npz", service.data_dir / file)
    assert "choose from" in post(service, model=name.format(data=service.data_dir)).json()["detail"]


def test_the_pre_filter_is_refused_for_a_model_without_one(service):
    reply = post(service, brief=True)
    assert (reply.status_code, "part model" in reply.json()["detail"]) == (422, True)
