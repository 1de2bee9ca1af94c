"""The addresses that chat services hand out, against stand-ins for those services."""

import json
from datetime import timedelta

import pytest
import requests

from app.delivery.apprise_client import AppriseClient
from app.delivery.faults import DeliveryError, retry_after_s
from app.delivery.people import next_to_tell
from app.domain.addresses import masked
from app.domain.destination_edits import edited
from app.domain.destinations import Destination, kind_of
from app.domain.incidents import Message
from app.errors import InputError
from tests.app.records.test_incidents import START, event
from tests.app.support.chats import Chats
from tests.app.support.media import encoded, scene

SECRET = "s3cretS3cretS3cretS3cret"
FLOW = f"workflows/{'0a' * 16}/triggers/manual/paths/invoke?api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sig={SECRET}"
SLACK = f"https://hooks.slack.com/services/T0000AAAA/B0000BBBB/{SECRET}"
DISCORD = f"https://discord.com/api/webhooks/123456789012345678/{SECRET}"
TELEGRAM = f"tgram://123456:{SECRET}/-1005"
TEAMS = f"https://prod-12.westeurope.logic.azure.com:443/{FLOW}"
TEXT, JPEG = "Riverside, gate: 2 people in Exclusion, 02:14", encoded(scene())


@pytest.fixture
def chats(monkeypatch):
    chats = Chats()
    monkeypatch.setattr(requests.Session, "get_adapter", lambda *_, **__: chats)
    return chats


def client(url):
    return AppriseClient(Destination(name="phone", url=url))


@pytest.mark.parametrize(
    ("url", "takes_pictures"),
    [
        (SLACK, False),
        (DISCORD, True),
        (DISCORD.replace("discord.com", "discordapp.com"), True),
        (DISCORD.replace("discord.com", "canary.discord.com"), True),
        (DISCORD.replace("/api/", "/api/v10/"), True),
        (TELEGRAM, True),
        (f"https://api.telegram.org/bot123456:{SECRET}/sendMessage?chat_id=-1005", True),
        (TEAMS, False),
        (f"https://default0a.4f.environment.api.powerplatform.com:443/powerautomate/automations/direct/{FLOW}", False),
        (f" https://ntfy.sh/{SECRET}\n", True),
        (f"ntfys://{SECRET}", True),
    ],
)
def test_an_address_works_as_it_is_pasted_and_is_shown_without_its_secret(chats, url, takes_pictures):
    destination = Destination(name="phone", url=url)
    AppriseClient(destination).send(TEXT, JPEG)
    sent = "".join(f"{address} {fields}" for address, fields in chats.posts)
    assert (sent.count(TEXT), SECRET in sent, "github" in sent) == (1, True, False)
    assert any(JPEG in fields.values() for _, fields in chats.posts) is takes_pictures
    assert (kind_of(destination), "s3cret" in masked(destination.url)) == ("people", False)
    assert edited(destination, {"url": masked(destination.url)}) == destination


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        (
            f"https://a.4f.environment.api.powerplatform.com:443/powerautomate/automations/direct/cu/08/{FLOW}",
            "/cu/08/",
        ),
        (f"https://api.telegram.org/bot1:{SECRET}/sendMessage?chat_id=-1005&message_thread_id=77", "_thread_id': 77"),
        (f"https://api.telegram.org/bot1:{SECRET}/sendMessage?chat_id=@riverside", "'@riverside'"),
        (f"{DISCORD}?thread_id=77", "thread_id=77"),
    ],
)
def test_an_address_keeps_its_route_or_thread(chats, url, kept):
    client(url).send(TEXT, None)
    assert kept in str(chats.posts)


@pytest.mark.parametrize("url", [SLACK, DISCORD, TELEGRAM, TEAMS])
def test_a_summary_past_a_services_limit_arrives_whole(chats, monkeypatch, url):
    monkeypatch.setattr("apprise.URLBase.throttle", lambda *_, **__: None)
    client(url).send("\n".join([TEXT] * 100), JPEG)
    assert str(chats.posts).count("Exclusion") == 100


def test_names_stay_text_in_every_format(chats):
    name = "<!channel> @everyone <at>Ann</at> [a](b) *c*"
    for url in SLACK, DISCORD, TELEGRAM, TEAMS:
        client(url).send(name, None)
    slack, discord, telegram, teams = (fields for _, fields in chats.posts)
    (attachment,) = slack["attachments"]
    assert attachment["text"].startswith("&lt;!channel&gt;") and not slack["mrkdwn"]
    assert discord["allowed_mentions"]["parse"] == [] and discord["content"].endswith(r"\[a\](b) \*c\*")
    assert (telegram["parse_mode"], "<" in telegram["text"]) == ("HTML", False)
    assert r"\\[a\\]" in json.dumps(teams) and '"mention"' not in json.dumps(teams)


@pytest.mark.parametrize("url", [SLACK, DISCORD, TEAMS])
def test_a_refusal_gives_the_services_own_reason_and_no_secret(chats, url):
    chats.refusal = 410, f"channel_is_archived {SECRET}"
    with pytest.raises(DeliveryError, match="channel_is_archived") as refusal:
        client(url).send(TEXT, None)
    assert (refusal.value.status, SECRET in str(refusal.value)) == (410, False)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("file:///etc/passwd", "cannot use this address"),
        ("tgram://no-token", "cannot use this address"),
        ("https://acme.webhook.office.com/webhookb2/a@b/IncomingWebhook/c/d", "add a Workflows webhook"),
    ],
)
def test_an_address_that_cannot_work_is_refused_with_the_cause(chats, url, cause):
    with pytest.raises(DeliveryError, match=cause):
        client(url)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://example.com/alerts?site=7", "https://example.com/alerts?site=7"),
        ("https://example.com/a?api_key=b&c=d", "https://example.com/a?api_key=***&c=d"),
        (f"http://ha.local:8123/api/webhook/{SECRET}", "http://ha.local:8123/api/webhook/***"),
        ("ntfys://me:p@ss@ntfy.example.com/topic?token=a", "ntfys://ntfy.example.com/***"),
        ("mailtos://me:pa.ss/word@example.com?to=a@b.co", "mailtos://***"),
        ("pbul://o.abcdef/phone", "pbul://***"),
    ],
)
def test_masking(url, shown):
    assert masked(url) == shown


def test_a_masked_secret_is_never_stored_or_sent_to_another_host():
    old = Destination(name="a", url="https://example.com/a?token=b", headers={"X-Key": "c"})
    assert edited(old, {"headers": {"X-Key": "***", "X-Site": "7"}}).headers == {"X-Key": "c", "X-Site": "7"}
    for changes in (
        {"url": "https://example.com/b?token=***"},
        {"url": "https://example.org"},
        {"headers": {"Y": "***"}},
    ):
        with pytest.raises(InputError, match="give"):
            edited(old, changes)


def test_a_chat_services_address_can_still_take_raw_events():
    assert kind_of(Destination(name="flow", url=TEAMS, raw_events=True)) == "webhook"


@pytest.mark.parametrize(("count", "age_s", "told"), [(1, 9000, 1), (3, 10, 1), (3, 9000, 3), (300, 10, 300)])
def test_what_is_stale_or_has_piled_up_is_told_at_once(count, age_s, told):
    owed = [Message(id=index, time=START, cause="opened", incident=index, event=event()) for index in range(count)]
    assert len(next_to_tell(owed, START + timedelta(seconds=age_s))) == told


@pytest.mark.parametrize(
    ("header", "wait_s"),
    [(None, None), ("soon", None), ("-1", None), ("nan", None), ("120", 120), ("Fri, 31 Dec 2999 23:59:59 GMT", 3600)],
)
def test_retry_after(header, wait_s):
    assert retry_after_s(header) == wait_s
