"""Schedules by weekday and by date. Whether one is armed follows from the clock alone, so a reboot cannot upset it."""

import enum
import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

_CLOCK = re.compile(r"([0-9]{1,2})(?:[:.h]?([0-5][0-9])(?::00)?)?\s*(?:([ap])\.?m\.?)?")
_DATE = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})")
_DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class Day(enum.StrEnum):
    MON = "mon"
    TUE = "tue"
    WED = "wed"
    THU = "thu"
    FRI = "fri"
    SAT = "sat"
    SUN = "sun"


_WEEK = list(Day)


def _read_day(typed: object) -> str:
    text = str(typed).strip().lower().rstrip(".")
    if len(text) < 3 or not any(name.startswith(text) for name in _DAY_NAMES):
        raise ValueError("name one day, such as mon or Monday")
    return text[:3]


def _read_clock(typed: object) -> str:
    """18:30, 6:30 pm, 18.30 and 1830 are all "18:30"."""
    if isinstance(typed, str) and (match := _CLOCK.fullmatch(typed.strip().lower())):
        hour, minute, half = int(match[1]), int(match[2] or 0), match[3]
        if half and 1 <= hour <= 12:
            return f"{hour % 12 + 12 * (half == 'p'):02}:{minute:02}"
        if not half and (hour, minute) <= (24, 0):
            return f"{hour % 24:02}:{minute:02}"
    raise ValueError('give a time of day, such as "18:30"')


def _read_date(typed: object) -> object:
    """Any other order of day and month would be a guess."""
    if isinstance(typed, str) and (match := _DATE.fullmatch(typed.strip())):
        return date(*map(int, match.groups()))
    if not isinstance(typed, date):
        raise ValueError('give the year, month and day, such as "2030-12-25"')
    return typed


Date = Annotated[date, BeforeValidator(_read_date)]
Clock = Annotated[str, Field(pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$"), BeforeValidator(_read_clock)]


class Period(BaseModel):
    """From `start` on each of `days`. An `end` that is not later than `start` is on the next day."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    days: list[Annotated[Day, BeforeValidator(_read_day)]] = Field(default=_WEEK, min_length=1, max_length=7)
    start: Clock = "00:00"
    end: Clock = "00:00"
    dates: list[Date] = Field(default=[], max_length=366, description="If given, it starts on these instead of `days`")
    except_dates: list[Date] = Field(default=[], max_length=366, description="It does not start on these")

    def starts_on(self, day: date) -> bool:
        return day not in self.except_dates and (day in self.dates if self.dates else _WEEK[day.weekday()] in self.days)


def is_armed(schedule: Sequence[Period], now: datetime, zone: tzinfo | None) -> bool:
    """An empty schedule is always armed. A `zone` of None is the machine's own."""
    if not schedule:
        return True
    wall = now.astimezone(zone).replace(tzinfo=None)
    return any(
        _holds(period, day, wall, now, zone)
        for day in (wall.date(), wall.date() - timedelta(days=1))
        for period in schedule
        if period.starts_on(day)
    )


def _holds(period: Period, day: date, wall: datetime, now: datetime, zone: tzinfo | None) -> bool:
    start = datetime.combine(day, time.fromisoformat(period.start))
    end = datetime.combine(day + timedelta(days=period.end <= period.start), time.fromisoformat(period.end))
    # When the clocks go back, a period runs unbroken from the first time they show its start to the last, its end.
    first, last = start.replace(tzinfo=zone).timestamp(), end.replace(tzinfo=zone, fold=1).timestamp()
    return start <= wall < end or first <= now.timestamp() < last
