import os
import re
import subprocess

import pytest

from tests.app.delivery.test_delivery import add, read
from tests.app.support.cameras import LOOPBACK, free_port
from tests.app.support.inboxes import Mailpit, Ntfy
from tests.app.support.programs import program
from tests.app.support.receivers import Webhook
from tests.app.support.server import PATIENCE_S, Server, eventually
from tests.app.support.yard import CRANE, EVERYWHERE, events_of, incidents_of, play_walk
from tests.support.manual import examples

TIME = r", (\d+ \w+ )?\d\d:\d\d"


@pytest.fixture(scope="module")
def ntfy(tmp_path_factory):
    with Ntfy(tmp_path_factory.mktemp("ntfy")) as ntfy:
        yield ntfy


def test_a_phone_and_a_mailbox_get_one_message_in_words_with_the_picture(server, ntfy, tmp_path):
    name = '<b>Tür</b> & "50%" $1'
    server.http.patch("/v1/site", json={"name": "Riverside"}).raise_for_status()
    with Mailpit(tmp_path) as mail:
        added = add(server, "phone", ntfy.url("s3cret-topic"))
        add(server, "mail", mail.url)
        add(server, "elsewhere", ntfy.url("elsewhere"), zones=["Store"])
        assert (added["kind"], added["status"], added["url"]) == ("people", "untested", f"ntfy://{ntfy.host}/***")
        entered, *_ = play_walk(server, "told", display_name="Nordtor", zones=[CRANE | {"name": name}])
        eventually(lambda: read(server, "phone")["status"] == read(server, "mail")["status"] == "ok")
        (pushed,), (letter,) = ntfy.messages("s3cret-topic"), mail.messages()
        enclosed = mail.get(f"/api/v1/message/{letter['ID']}/part/{letter['Attachments'][0]['PartID']}").content
    assert re.fullmatch(re.escape(f"Riverside, Nordtor: 1 person in {name}") + TIME, pushed["message"])
    assert (letter["Subject"], letter["Text"].strip(), letter["HTML"]) == (pushed["message"], pushed["message"], "")
    attached = ntfy.get(pushed["attachment"]["url"].partition(ntfy.host)[2]).content
    assert attached == enclosed == server.http.get(entered["snapshot"]).content
    elsewhere = read(server, "elsewhere")
    assert (ntfy.messages("elsewhere"), elsewhere["waiting"], "'Store'" in elsewhere["warning"]) == ([], 0, True)
    assert "s3cret" not in server.log + server.http.get("/v1/audit").text


def test_a_service_that_refuses_pictures_still_gets_the_words(server):
    with Ntfy() as bare:
        add(server, "phone", bare.url("bare"))
        play_walk(server, "bare")
        assert "attachments not allowed" in eventually(lambda: read(server, "phone")["warning"])
        assert len(bare.messages("bare")) == 1


def test_an_address_that_apprise_cannot_use_is_refused(server):
    reply = server.http.post("/v1/destinations", json={"name": "phone", "url": "nfty://s3cret"})
    assert (reply.status_code, "cannot use" in reply.text, "s3cret" in reply.text) == (422, True, False)


def test_an_outage_ends_in_one_summary_and_a_power_cut_loses_neither_that_nor_a_disarming(tmp_path):
    inbox, zones = Ntfy(tmp_path), [CRANE | {"name": f"zone {number}"} for number in range(8)]
    with Server(tmp_path) as server:
        add(server.ready(), "phone", inbox.url("s3cret-topic"))
        play_walk(server, "yard", zones=zones)
        stuck = eventually(lambda: (found := read(server, "phone"))["error"] and found)
        assert (stuck["waiting"], stuck["status"], "s3cret" in stuck["error"] + server.log) == (8, "failing", False)
        disarmed = server.http.post("/v1/disarm", json={"minutes": 30}).json()
        server.kill()
        with inbox:
            server.start()
            eventually(lambda: read(server, "phone")["status"] == "ok")
            (summary,) = inbox.messages("s3cret-topic")
        assert summary["message"].startswith("8 incidents since") and summary["attachment"]["type"] == "image/jpeg"
        assert (server.http.get("/v1/disarm").json(), len(incidents_of(server))) == (disarmed, 8)


def test_disarming_silences_people_but_not_the_record_or_a_fault_and_ends_by_itself(server, ntfy):
    add(server, "phone", ntfy.url("disarmed"))
    server.http.post("/v1/disarm", json={"minutes": 30}).raise_for_status()
    server.add("inside", "person.mp4", loop=True, zones=[{"name": "yard", "polygon": EVERYWHERE}])
    server.add("down", f"rtsp://{LOOPBACK}:{free_port()}/none")
    eventually(lambda: events_of(server, stream="inside", type="zone_entered"))
    (fault,) = eventually(lambda: ntfy.texts("disarmed"))
    assert fault.startswith("down: the camera is offline") and incidents_of(server, stream="inside") == []

    server.http.post("/v1/disarm", json={"minutes": 0.005}).raise_for_status()
    (still_there,) = eventually(lambda: ntfy.messages("disarmed")[1:])
    assert re.fullmatch("inside: 1 person in yard" + TIME, still_there["message"]) and "attachment" in still_there
    assert server.http.get("/v1/disarm").json() == {"disarmed": [], "until": None}
    assert server.http.get("/v1/audit", params={"who": "mspw"}).json()["entries"][0]["action"] == "DELETE /v1/disarm"


def test_the_guide_leads_to_a_message_on_a_phone(server, ntfy):
    program("curl")
    environment = os.environ | {"MSPW": server.url, "TOKEN": server.token, "CAMERA": "person.mp4"}
    with Webhook() as monitor:
        local = {"https://ntfy.sh/YOUR_TOPIC": ntfy.url("guide"), "https://hc-ping.com/YOUR_CHECK": monitor.url}
        for language, code in examples("docs/phone.md") + examples("docs/incidents.md"):
            for shown, used in local.items():
                code = code.replace(shown, used)
            if language == "sh":
                assert "https://" not in code
                subprocess.run(["sh", "-c", code], env=environment, check=True, timeout=PATIENCE_S)
        server.http.delete("/v1/disarm").raise_for_status()
        (zone,) = server.stream("gate")["zones"]
        server.http.patch("/v1/streams/gate", json={"zones": [zone | {"schedule": []}], "loop": True})
        eventually(
            lambda: any(text.startswith("Riverside, gate: 1 person in Exclusion") for text in ntfy.texts("guide"))
        )
        eventually(lambda: monitor.paths)
        server.http.patch("/v1/site", json={"time_zone": None, "heartbeat_url": None}).raise_for_status()
    assert any(each["priority"] == 4 and "a test from mspw" in each["message"] for each in ntfy.messages("guide"))
