"""What a user says about a place that events go to."""

import base64
import re
import secrets
from typing import Annotated, Any, Literal
from urllib.parse import unquote

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from app.domain import addresses
from app.domain.events import Event, EventType
from app.domain.scope import Scope
from app.domain.streams import Name

SECRET_PREFIX = "whsec_"

Kind = Literal["webhook", "mqtt", "people"]

_TOPIC = re.compile(r"[A-Za-z0-9_.-]+(/[A-Za-z0-9_.-]+)*")
_LOGIN = re.compile(r"((?:http|mqtt)s?://)([^:/?#]*)(?::([^/?#]*))?@([^@/?#]*(?:[/?#].*)?)", re.IGNORECASE)
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,100}")
_OUR_HEADERS = re.compile(r"webhook-(id|timestamp|signature)|content-(type|length)|transfer-encoding|connection")


def _check_topic(topic: str) -> str:
    if not _TOPIC.fullmatch(topic := topic.strip().strip("/")):
        raise ValueError("use letters, digits and - _ . with / between levels")
    return topic


def _check_login(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it contains an invisible character")
    return text


def _check_headers(headers: dict[str, str]) -> dict[str, str]:
    tidy = {name.strip().removesuffix(":"): value.strip() for name, value in headers.items()}
    for name, value in tidy.items():
        if not _HEADER_NAME.fullmatch(name):
            raise ValueError("a header's name has only letters, digits and hyphens, such as X-Api-Key")
        if _OUR_HEADERS.fullmatch(name.lower()):
            raise ValueError(f"mspw sets {name} itself")
        if not (value.isascii() and value.isprintable() and len(value) <= 4000):
            raise ValueError(f"the value of {name} must be one line of up to 4,000 ASCII characters")
    return tidy


Headers = Annotated[dict[str, str], Field(max_length=16), AfterValidator(_check_headers)]
Url = Annotated[
    str, Field(max_length=2000, examples=["mqtt://127.0.0.1:1883"]), AfterValidator(addresses.check_address)
]
Topic = Annotated[str, Field(max_length=128), AfterValidator(_check_topic)]
Login = Annotated[str, Field(max_length=256), AfterValidator(_check_login)]


class DestinationSpec(Scope):
    """Stored as JSON: a new field needs a default, and any other change a migration."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    name: Name
    url: Url = Field(
        repr=False,
        description="http(s):// for a webhook, mqtt(s):// for a broker, or a chat service's or Apprise's address",
    )
    username: Login | None = None
    password: Login | None = Field(default=None, repr=False)
    types: list[EventType] = Field(default=[], max_length=len(EventType), description="Only these; empty for all")
    headers: Headers = Field(default={}, repr=False, description="Webhook: sent with each request")
    raw_events: bool = Field(default=False, strict=True, description="Treat a chat service's address as a webhook")
    topic_prefix: Topic = Field(default="mspw", description="MQTT")
    home_assistant: bool = Field(default=True, strict=True, description="MQTT: publish discovery messages")
    weekly_report: bool = Field(default=False, strict=True, description="Email: send last week's report every Monday")
    alerts: bool = Field(default=True, strict=True, description="Email: false sends the weekly report alone")

    @model_validator(mode="before")
    @classmethod
    def _move_login_out_of_url(cls, body: Any) -> Any:
        if isinstance(body, dict) and (login := _LOGIN.fullmatch(str(body.get("url")).strip())):
            password = login[3] and unquote(login[3])
            return body | {"url": login[1] + login[4], "username": unquote(login[2]) or None, "password": password}
        return body

    @property
    def is_for_people(self) -> bool:
        is_raw = self.raw_events and addresses.scheme_of(self.url) in addresses.SCHEMES
        return addresses.is_for_people(self.url) and not is_raw

    def secrets(self) -> set[str]:
        """What no reply, error or log may show."""
        hidden = addresses.words_of(self.url) - addresses.words_of(addresses.masked(self.url))
        return hidden | {self.password or "", *(word for value in self.headers.values() for word in value.split())}

    def wants(self, event: Event) -> bool:
        if event.type is EventType.TEST:
            return event.destination == self.name
        return self.alerts and self.has_event(event) and (not self.types or event.type in self.types)


def kind_of(spec: DestinationSpec) -> Kind:
    return "people" if spec.is_for_people else "mqtt" if spec.url.startswith("mqtt") else "webhook"


def _new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


class Destination(DestinationSpec):
    secret: str = Field(default_factory=_new_secret, repr=False, description="The key of a webhook's signatures")
    identity: str = Field(default_factory=lambda: secrets.token_hex(4), description="Tells this box from another")
