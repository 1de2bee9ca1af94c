"""The report through the running service, and by email."""

import sqlite3
from contextlib import closing
from datetime import UTC, timedelta

import pytest

from app.delivery.weekly import WEEK, last_monday
from app.store.times import now_ms
from tests.app.delivery.test_delivery import add, read
from tests.app.support.inboxes import Mailpit
from tests.app.support.server import Server, eventually
from tests.app.support.yard import CRANE, events_of, play_walk


def test_a_walk_is_reported_and_a_test_carries_the_page_but_no_alert_follows(server, tmp_path):
    with Mailpit(tmp_path) as mail:
        add(server, "manager", mail.url, weekly_report=True, alerts=False)
        play_walk(server, "reported", zones=[CRANE | {"name": "<script>crane"}])
        server.http.post("/v1/destinations/manager/test").raise_for_status()
        eventually(lambda: read(server, "manager")["status"] == "ok")
        (letter,) = mail.messages()
    assert "a test" in letter["Subject"] and letter["Attachments"][0]["ContentType"] == "text/html"
    report = server.http.get("/v1/report?stream=reported").json()
    (camera,), (place,) = report["cameras"], report["incidents"]["places"]
    assert (len(report["days"]), camera["lines"][0]["in"], place["zone"], place["open"]) == (7, 1, "<script>crane", 1)
    assert camera["people"]["person_s"] > 0 and 0 < camera["watched_share"] < 1
    assert [len(events_of(server, stream="reported", label=label)) for label in ("person", "vehicle")] == [3, 0]
    page = server.http.get("/v1/report.html")
    assert ("&lt;script&gt;crane" in page.text, "<script" in page.text) == (True, False)
    assert server.client().get("/v1/report.html").status_code == 401


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("since=1971-01-01", "400 days"),
        ("since=8000-01-01", "future"),
        ("since=2026-05-05&until=2026-05-05", "next"),
        ("stream=mistyped", "no stream"),
    ],
)
def test_a_report_that_cannot_be_made_is_refused(server, query, cause):
    assert cause in server.http.get(f"/v1/report?{query}").json()["detail"]


@pytest.mark.parametrize("fields", [{"weekly_report": True}, {"alerts": False}])
def test_only_email_takes_the_report(server, fields):
    reply = server.http.post("/v1/destinations", json={"name": "hook", "url": "http://127.0.0.1:1", **fields})
    assert (reply.status_code, reply.json()["detail"].startswith(*fields)) == (422, True)


def test_mondays_report_comes_once_through_an_outage_an_edit_and_power_cuts(tmp_path):
    mail, monday = Mailpit(tmp_path), last_monday(now_ms(), UTC)
    with Server(tmp_path) as server:
        server.http.patch("/v1/site", json={"name": "Tür & Co", "time_zone": "UTC"}).raise_for_status()
        add(server, "manager", mail.url, weekly_report=True)
        assert read(server, "manager")["waiting"] == 0
        server.http.patch("/v1/destinations/manager", json={"alerts": False}).raise_for_status()
        server.kill()
        with closing(sqlite3.connect(server.data_dir / "mspw.db")) as connection, connection:  # a week goes by
            assert (
                connection.execute("UPDATE outbox SET reported_until = date(reported_until, '-7 days')").rowcount == 1
            )
        server.start()
        eventually(lambda: read(server, "manager")["error"])
        assert read(server, "manager")["waiting"] == 1 and "do not take their alerts" in server.problems()
        with mail:
            server.http.patch("/v1/destinations/manager", json={"alerts": True}).raise_for_status()
            eventually(lambda: read(server, "manager")["status"] == "ok")
            server.restart()
            for _ in range(2):  # a second report would be sent between them
                sent = len(mail.messages())
                server.http.post("/v1/destinations/manager/test").raise_for_status()
                eventually(lambda sent=sent: len(mail.messages()) > sent and read(server, "manager")["waiting"] == 0)
            letter, *tests = mail.messages()
            (attached,) = letter["Attachments"]
            page = mail.get(f"/api/v1/message/{letter['ID']}/part/{attached['PartID']}").content.decode()
    first, last = monday - WEEK, monday - timedelta(days=1)
    assert letter["Subject"] == f"Tür & Co: report for {first.day} {first:%b %Y} to {last.day} {last:%b %Y}"
    assert attached["FileName"] == f"Tür-Co-report-{first}-to-{last}.html" and "Tür &amp; Co" in page
    assert ["a test" in each["Subject"] for each in tests] == [True, True]
