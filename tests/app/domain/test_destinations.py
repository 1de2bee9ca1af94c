import json
import re
import subprocess
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from app.delivery.topics import level
from app.domain.destinations import DestinationSpec
from tests.app.support.programs import ROOT, program


@pytest.mark.parametrize(
    ("typed", "url", "login"),
    [
        (" MQTT://broker \n", "mqtt://broker", (None, None)),
        ("mqtts://me:p%40ss@[::1]:8883/", "mqtts://[::1]:8883/", ("me", "p@ss")),
        ("https://me:p@ss@example.com/a@b?c=d", "https://example.com/a@b?c=d", ("me", "p@ss")),
        ("https://example.com/a@b", "https://example.com/a@b", (None, None)),
    ],
)
def test_addresses_as_people_type_them(typed, url, login):
    spec = DestinationSpec(name="a", url=typed)
    assert (spec.url, (spec.username, spec.password)) == (url, login)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"url": "192.168.1.5:1883"}, "start the address with"),
        ({"headers": {"X-Key": "secret\r\nHost: b"}}, "one line"),
        ({"headers": {"Webhook-Id": "1"}}, "sets Webhook-Id itself"),
        ({"url": "mqtt://me:12#secret@broker"}, "username and password"),
        ({"url": "mqtt://broker:70000"}, "host and port"),
        ({"url": "mqtt://broker/site"}, "topic_prefix"),
        ({"url": "http://example.com/a\r\nX: y"}, "invisible"),
        ({"topic_prefix": "site/#"}, "letters, digits"),
        ({"topic_prefix": "$SYS"}, "letters, digits"),
    ],
)
def test_a_refusal_names_the_cause_and_no_secret(fields, cause):
    with pytest.raises(ValidationError, match=cause) as refusal:
        DestinationSpec(**{"name": "a", "url": "mqtt://broker"} | fields)
    assert "secret" not in str(refusal.value)


@given(st.sampled_from(["http://", "mqtt://"]), st.text("ab1.:@/?#[]%", max_size=12))
def test_an_accepted_address_has_a_host_and_no_login(scheme, rest):
    try:
        spec = DestinationSpec(name="a", url=scheme + rest)
    except ValidationError:
        return
    address = urlsplit(spec.url)
    assert address.hostname and address.username is None and address.port != 0
    assert DestinationSpec.model_validate_json(spec.model_dump_json()) == spec


@given(st.lists(st.text("ab /+#$é\0", min_size=1, max_size=5), unique=True))
def test_any_name_is_one_topic_level_of_its_own(names):
    levels = {level(name) for name in names}
    assert len(levels) == len(names) and all(re.fullmatch(r"[A-Za-z0-9_-]+", each) for each in levels)


def test_the_broker_in_compose_is_optional_and_will_not_start_without_a_password():
    def services(*profile):
        command = [program("docker-compose"), *profile, "config", "--format", "json"]
        return json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)["services"]

    assert "broker" not in services()
    assert "{PASSWORD:?" in services("--profile", "mqtt")["broker"]["command"][-1]
