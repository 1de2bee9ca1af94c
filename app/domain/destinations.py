"""What a user says about a place that events go to."""

import base64
import re
import secrets
from typing import Annotated, Any
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from app.domain.events import Event, EventType
from app.domain.streams import Name

SCHEMES = ("http", "https", "mqtt", "mqtts")
SECRET_PREFIX = "whsec_"

_HOST = re.compile(r"(?:[A-Za-z0-9_-]{1,63}(?:\.[A-Za-z0-9_-]{1,63})*\.?|\[[0-9a-fA-F:.]+\])(?::([0-9]{1,5}))?")
_TOPIC = re.compile(r"[A-Za-z0-9_.-]+(/[A-Za-z0-9_.-]+)*")
_LOGIN = re.compile(r"(\w+://)([^:/?#]*)(?::([^/?#]*))?@([^@/?#]*(?:[/?#].*)?)")


def _check_url(url: str) -> str:
    scheme, separator, rest = url.strip().partition("://")
    if not separator or scheme.lower() not in SCHEMES:
        raise ValueError(f"start the address with {', '.join(f'{name}://' for name in SCHEMES)}")
    host = _HOST.match(rest)
    path = rest[host.end() :] if host else ""
    if not host or path[:1] not in ("", "/", "?") or not 0 < int(host[1] or 1) < 2**16 or "#" in path:
        raise ValueError("the address has no valid host and port; give a login as username and password")
    if " " in path or not path.isprintable():
        raise ValueError("the address contains a space or an invisible character")
    if scheme.lower().startswith("mqtt") and path.strip("/"):
        raise ValueError("a broker's address has no path: give topic_prefix instead")
    url = f"{scheme.lower()}://{rest}"
    urlsplit(url)  # refuses a malformed IPv6 address
    return url


def _check_topic(topic: str) -> str:
    if not _TOPIC.fullmatch(topic := topic.strip().strip("/")):
        raise ValueError("use letters, digits and - _ . with / between levels")
    return topic


def _check_login(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it contains an invisible character")
    return text


Url = Annotated[str, Field(max_length=2000, examples=["mqtt://127.0.0.1:1883"]), AfterValidator(_check_url)]
Topic = Annotated[str, Field(max_length=128), AfterValidator(_check_topic)]
Login = Annotated[str, Field(max_length=256), AfterValidator(_check_login)]


class DestinationSpec(BaseModel):
    """Stored as JSON: a new field needs a default, and any other change a migration."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    name: Name
    url: Url = Field(repr=False, description="http(s):// for a webhook, mqtt(s):// for a broker")
    username: Login | None = None
    password: Login | None = Field(default=None, repr=False)
    types: list[EventType] = Field(default=[], max_length=len(EventType), description="Only these; empty for all")
    streams: list[Name] = Field(default=[], max_length=64, description="Only these; empty for all")
    topic_prefix: Topic = Field(default="mspw", description="MQTT")
    home_assistant: bool = Field(default=True, strict=True, description="MQTT: publish discovery messages")

    @model_validator(mode="before")
    @classmethod
    def _move_login_out_of_url(cls, body: Any) -> Any:
        if isinstance(body, dict) and (login := _LOGIN.fullmatch(str(body.get("url")).strip())):
            password = login[3] and unquote(login[3])
            return body | {"url": login[1] + login[4], "username": unquote(login[2]), "password": password}
        return body

    @property
    def is_mqtt(self) -> bool:
        return self.url.startswith("mqtt")

    def covers(self, stream: str) -> bool:
        return not self.streams or stream in self.streams

    def wants(self, event: Event) -> bool:
        if event.type is EventType.TEST:
            return event.destination == self.name
        return self.covers(event.stream) and (not self.types or event.type in self.types)


def _new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


class Destination(DestinationSpec):
    secret: str = Field(default_factory=_new_secret, repr=False, description="The key of a webhook's signatures")
    identity: str = Field(default_factory=lambda: secrets.token_hex(4), description="Tells this box from another")
