"""Times are stored as whole milliseconds since 1970, UTC."""

from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def to_ms(time: datetime) -> int:
    return (time - _EPOCH) // _MILLISECOND


def from_ms(time_ms: int) -> datetime:
    return _EPOCH + time_ms * _MILLISECOND


def now_ms() -> int:
    return to_ms(datetime.now(UTC))
