"""The result of a review: a page for people, and the same facts as JSON."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

import jinja2
from pydantic import BaseModel

from app.domain.events import EventType
from app.domain.site import SiteSettings
from app.domain.wording import describe
from app.media.files import printable
from app.review.findings import Finding
from app.review.footage import Footage

PAGE, FACTS = "index.html", "incidents.json"


class ReviewedIncident(BaseModel):
    id: int
    text: str
    zone: str | None
    line: str | None
    types: list[EventType]
    people: int | None
    started: datetime | None
    start_s: float
    end_s: float
    picture: str | None
    clip: str

    @classmethod
    def of(cls, number: int, finding: Finding, footage: Footage, site: SiteSettings) -> "ReviewedIncident":
        incident = finding.incident
        return cls(
            **incident.model_dump(include={"zone", "line", "types", "people"}),
            id=number,
            text=describe(incident.worst),
            started=incident.started.astimezone(site.zone) if footage.is_dated else None,
            start_s=round(finding.start_s, 2),
            end_s=round(finding.end_s, 2),
            picture=f"{number}.jpg" if finding.jpeg else None,
            clip=f"{number}.mp4",
        )


class ReviewedRecording(BaseModel):
    source: str
    started: datetime | None
    duration_s: float
    damaged_frames: int
    incidents: list[ReviewedIncident]

    @classmethod
    def of(
        cls, footage: Footage, damaged_frames: int, incidents: list[ReviewedIncident], site: SiteSettings
    ) -> "ReviewedRecording":
        return cls(
            source=printable(footage.path),
            started=footage.started.astimezone(site.zone) if footage.is_dated else None,
            duration_s=round(footage.duration_s, 2),
            damaged_frames=damaged_frames,
            incidents=incidents,
        )


class Review(BaseModel):
    recordings: Sequence[ReviewedRecording]
    failures: Sequence[str]

    @property
    def count(self) -> int:
        return sum(len(each.incidents) for each in self.recordings)

    def write(self, folder: Path) -> None:
        pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
        pages.filters["length_of"] = lambda seconds: timedelta(seconds=int(seconds))
        (folder / FACTS).write_text(self.model_dump_json(indent=2), encoding="utf-8")
        (folder / PAGE).write_text(pages.get_template("page.html").render(review=self), encoding="utf-8")
