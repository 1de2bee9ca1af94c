"""When an email destination is owed the weekly report, and that report as a letter."""

import asyncio
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from app.records.recorder import HISTORY_DAYS, Recorder
from app.records.report import page
from app.records.report.reporter import Reporter
from app.store.times import from_ms, now_ms, to_ms

WEEK = timedelta(weeks=1)
SENT_AFTER = timedelta(hours=6)  # from the start of Monday


class Letter(NamedTuple):
    text: str
    file_name: str
    html: bytes


class Weeks(NamedTuple):
    """From one Monday to another, which is not included."""

    since: date
    until: date


def last_monday(time_ms: int, zone: tzinfo | None) -> date:
    """The latest whose hour of sending has come."""
    day = (from_ms(time_ms).astimezone(zone) - SENT_AFTER).date()
    return day - timedelta(days=day.weekday())


@dataclass
class WeeklyReport:
    """One destination's. It keeps its letter while that is refused, since tries come every few seconds."""

    reporter: Reporter
    recorder: Recorder
    streams: list[str]
    _kept: tuple[Weeks, Letter] | None = None

    @property
    def monday(self) -> date | None:
        """None while the clock cannot be believed."""
        sure_ms = self.recorder.sure_ms
        return None if sure_ms is None else last_monday(sure_ms, self.recorder.settings.zone)

    async def letter(self, weeks: Weeks) -> Letter:
        if not self._kept or self._kept[0] != weeks:
            zone, since = self.recorder.settings.zone, max(weeks.since, weeks.until - HISTORY_DAYS // 7 * WEEK)
            since_ms, until_ms = (
                to_ms(datetime.combine(day, time(), zone).astimezone()) for day in (since, weeks.until)
            )
            report = await self.reporter.report(since_ms, until_ms, self.streams)
            html = await asyncio.to_thread(page.render, report)
            self._kept = weeks, Letter(page.summary(report), f"{page.file_stem(report)}.html", html.encode())
        return self._kept[1]

    async def sample(self) -> Letter:
        """Last week's, for a test."""
        monday = last_monday(now_ms(), self.recorder.settings.zone)
        letter = await self.letter(Weeks(monday - WEEK, monday))
        self._kept = None
        return letter
