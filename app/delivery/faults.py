"""What a destination's refusal means: how it is told to an admin, and when to try again."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from app.domain.sources import MASK

GONE = 410
TOO_MANY = 429
LONGEST_WAIT_S = 3600.0
_REASON_LENGTH = 300
_SHORTEST_SECRET = 4


class DeliveryError(Exception):
    """The other end did not take something. The message names the cause, and holds no secret."""

    def __init__(self, cause: str, status: int | None = None, retry_after_s: float | None = None) -> None:
        super().__init__(cause)
        self.status = status
        self.retry_after_s = retry_after_s


def retry_after_s(header: str | None) -> float | None:
    """`Retry-After` holds seconds or a date."""
    wait_s = math.nan
    with suppress(ValueError, TypeError, OverflowError):
        wait_s = (parsedate_to_datetime(header or "").replace(tzinfo=UTC) - datetime.now(UTC)).total_seconds()
    with suppress(ValueError):
        wait_s = float(header or "")
    return min(wait_s, LONGEST_WAIT_S) if wait_s > 0 else None


def in_its_words(reply: str, secrets: Iterable[str]) -> str:
    """One short line of a reply, which may be a web page, and may repeat what it was sent."""
    for secret in sorted((each for each in secrets if len(each) >= _SHORTEST_SECRET), key=len, reverse=True):
        reply = reply.replace(secret, MASK)
    if reply.lstrip().startswith("<"):
        reply = re.sub(r"<(style|script)\b.*?(</\1>|$)|<[^<>]*>", " ", reply, flags=re.DOTALL | re.IGNORECASE)
    return "".join(filter(str.isprintable, " ".join(reply.split())))[:_REASON_LENGTH]
