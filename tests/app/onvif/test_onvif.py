import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.onvif.device import entry_point
from app.onvif.discovery import read_match
from app.onvif.soap import parse
from tests.app.support.cameras import HttpCamera, free_port
from tests.app.support.namespaces import no_network
from tests.app.support.onvif import onvif_camera, probe_match
from tests.app.support.programs import ROOT, program

PASSWORD = "p<ä&ss:1"
MATCH = probe_match("id", "onvif://www.onvif.org/name/a", "http://192.0.2.5:81/onvif/device_service")


def ask(server, address, user="admin", password=PASSWORD):
    return server.http.post("/v1/onvif/streams", json={"address": address, "user": user, "password": password})


def test_cameras_of_both_generations_are_found_on_request_and_printers_are_not(tmp_path):
    with no_network() as prefix:
        command = [*prefix, sys.executable, "-m", "tests.app.onvif.network", tmp_path, program("ip")]
        found = json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)
    assert found["unasked"] == 0
    assert [tuple(camera.values()) for camera in found["cameras"]] == [
        ("192.0.2.3", "http://192.0.2.3/onvif/device", None, None),
        ("192.0.2.20", "http://192.0.2.20:8000/onvif/device_service", "Tür 2", "D1-566"),
    ]


@pytest.mark.parametrize(("is_old", "codec"), [(False, "H265"), (True, "H264")])
def test_a_cameras_streams_are_listed_on_its_own_host_without_a_login(server, is_old, codec):
    with onvif_camera("admin", PASSWORD, is_old=is_old) as camera:
        assert [tuple(stream.values()) for stream in ask(server, camera.host).json()["streams"]] == [
            ("Main & wide", "rtsp://127.0.0.1:8554/main?a=1&b=2", codec, 1920, 1080),
            ("Small", "rtsp://127.0.0.1:8554/sub?a=1&b=2", codec, 640, 360),
        ]
        assert "needs a user name" in ask(server, camera.host, "", "").json()["detail"]
        assert camera.refused == 0
        assert ask(server, camera.host, password="hunter2").json()["detail"].startswith("password: wrong user name")
        assert camera.refused <= 2  # five lock a camera
    assert PASSWORD not in server.log + server.http.get("/v1/audit").text


def test_what_is_no_onvif_camera_is_told_apart(server):
    with HttpCamera() as web_server:
        assert "switch ONVIF on" in ask(server, web_server.url()).json()["detail"]
    assert "unreachable" in ask(server, f"127.0.0.1:{free_port()}").json()["detail"]
    for address in "", "rtsp://127.0.0.1/1", "admin:pw@127.0.0.1", "127.0.0.1:99999":
        assert ask(server, address).json()["detail"].startswith("address: give the camera's host")


@pytest.mark.parametrize(
    ("typed", "entry"),
    [
        (" nvr ", "http://nvr/onvif/device_service"),
        ("https://nvr:8443/doc/page/login.asp?_1", "https://nvr:8443/onvif/device_service"),
        ("http://[::1]:2020/onvif/service", "http://[::1]:2020/onvif/service"),
    ],
)
def test_a_host_may_be_typed_or_pasted(typed, entry):
    assert entry_point(typed) == entry


def test_another_probes_answer_and_a_document_type_are_passed_over():
    assert read_match(MATCH, "192.0.2.5", {"id"}) and not read_match(MATCH, "192.0.2.5", {"ours"})
    assert parse(b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>').tag == ""


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(len(MATCH) - 400, len(MATCH)), st.binary(max_size=4))
def test_a_damaged_answer_never_points_at_another_host(place, damage):
    camera = read_match(MATCH[:place] + damage + MATCH[place + 1 :], "192.0.2.5", {"id"})
    assert camera is None or entry_point(camera.address).host == "192.0.2.5"
