"""A report as a page that needs no script or other file, and as the words of an email."""

import math
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined

from app.domain.site import SiteSettings
from app.records.report.figures import Gear, Report

POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


def render(report: Report) -> str:
    return _TEMPLATES.get_template("page.html").render(report=report, title=title(report), policy=POLICY)


def title(report: Report) -> str:
    return f"{report.site or 'mspw'}: report for {_period(report)}"


def file_stem(report: Report) -> str:
    last = report.until - timedelta(milliseconds=1)
    return SiteSettings(name=report.site).file_stem("report", report.since.date(), last.date())


def summary(report: Report) -> str:
    """Its first line is the title."""
    incidents, people = report.incidents, report.people
    lines = [title(report), "", f"Watched: {_percent(report.watched_share)} of the cameras' time."]
    if worst := min(
        (each for each in report.cameras if each.unwatched_s), key=lambda each: each.watched_share or 0, default=None
    ):
        lines.append(f"Least watched: {worst.title}, {_percent(worst.watched_share)}.")
    outcomes = f"{incidents.acknowledged} acknowledged, {incidents.false_alarm} false, {incidents.open} not handled"
    lines.append(f"Incidents: {incidents.total} ({outcomes}).")
    if people and people.person_s:
        for name, gear in ("Helmets", people.helmet), ("Vests", people.vest):
            lines.append("{}: {} worn, {} not worn, {} unknown.".format(name, *map(_percent, _shares(gear))))
    return "\n".join([*lines, "", "The whole report is attached. Open it in a browser to see its charts or print it."])


def _period(report: Report) -> str:
    if all(end.time() == datetime.min.time() for end in (report.since, report.until)):
        return " to ".join(dict.fromkeys(map(_day, report.days[:1] + report.days[-1:])))
    return f"{_day(report.since)} {report.since:%H:%M} to {_day(report.until)} {report.until:%H:%M}"


def _day(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def _percent(share: float | None) -> str:
    """Only all reads as 100%, and only none as 0%."""
    if share is None:
        return "none"
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.001), 0.999):.1%}"


def _duration(seconds: float) -> str:
    if seconds < 60:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 3600 else f"{seconds / 3600:,.{int(seconds < 360_000)}f} h"


def _shares(gear: Gear) -> list[float]:
    parts = gear.worn_s, gear.not_worn_s, gear.unknown_s
    return [part / (sum(parts) or 1) for part in parts]


def _axis_top(values: Iterable[float | None]) -> float:
    """A round number, no less than any of them, whose half is round too."""
    most = max(filter(None, values), default=2)
    unit = 10.0 ** math.floor(math.log10(most))
    return next(step * unit for step in (2, 4, 6, 8, 10) if step * unit >= most * (1 - 1e-9))


def _runs(shares: Iterable[float | None]) -> list[tuple[int, int, float | None]]:
    """The start, length and share of each run of equal shares, in steps of a twentieth that never hide a gap."""
    runs, start = [], 0
    for share, run in groupby(each and math.floor(each * 20) / 20 for each in shares):
        runs.append((start, len(list(run)), share))
        start += runs[-1][1]
    return runs


_TEMPLATES = Environment(
    loader=PackageLoader("app.records.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"day": _day, "percent": _percent, "duration": _duration, "shares": _shares, "runs": _runs}
_TEMPLATES.filters |= {"axis_top": _axis_top, "number": "{:,.10g}".format}
