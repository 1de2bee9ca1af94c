"""One stream's way from a decoded picture to its result and events, and all that it remembers between pictures."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

import numpy as np

from app.domain.checkpoint import Checkpoint
from app.domain.events import Cutoff, EventDetails
from app.domain.results import PERSON, FrameResult
from app.domain.shapes import Zone
from app.domain.site import SiteSettings
from app.domain.streams import StreamSpec
from app.media.picture import Picture
from app.media.searching import Searcher, check_min_height
from app.protocol.messages import Raised
from app.rules.engine import Engine
from app.rules.evidence import crossed_lines, evidence
from detector.gear import load_gear_network
from detector.options import SearchOptions
from detector.seam import Classifier
from tracking.pipeline import Findings, Footage, Pipeline


class AnalysedPicture(NamedTuple):
    picture: Picture
    findings: Findings
    result: FrameResult
    raised: Raised | None


class Analysis:
    """Carries on from a checkpoint. Call `configure` and `use_models` before the first picture, and after each edit."""

    def __init__(self, spec: StreamSpec, site: Callable[[], SiteSettings], checkpoint: Checkpoint) -> None:
        self.engine = Engine(spec, site, load_gear_network(), checkpoint.engine)
        self.engine.lose_sight(Cutoff.RESTARTED)
        self.last_frame_time = checkpoint.time
        self.next_frame = checkpoint.next_frame
        self.spec = spec
        self._site = site
        self._handed: Checkpoint | None = checkpoint  # until the first picture
        self._searcher: Searcher | None = None
        self._classifiers: list[Classifier] = []
        self._options = SearchOptions()
        self._focused: list[Zone] | None = None

    def configure(self, spec: StreamSpec, now: datetime) -> Raised | None:
        self.spec = spec
        self.engine.tamper.has_shapes = bool(spec.rule_labels)
        return self._without_picture(self.engine.configure(spec), now)

    def accept_view(self, now: datetime) -> Raised | None:
        return self._without_picture(self.engine.tamper.accept_view(), now)

    def use_models(self, classifiers: list[Classifier]) -> None:
        """Other models or search options take another pipeline, which inherits the tracks."""
        options = self.spec.search_options()
        self.spec.check_labels({each.profile.label for each in classifiers})
        if options != self._options or list(map(id, classifiers)) != list(map(id, self._classifiers)):
            pipeline = Pipeline(classifiers, options, Footage.VIDEO)
            pipeline.resume(self.checkpoint().pipeline)
            self._searcher, self._focused = Searcher(self.spec.name, pipeline), None
            self._classifiers, self._options = classifiers, options

    def analyse(self, picture: Picture, now: datetime) -> AnalysedPicture:
        """`now` is the picture's time of day."""
        assert self._searcher
        check_min_height(self._options.min_height, picture.frame)
        self._allow_for_absence(self._searcher.pipeline, now)
        found = self._searcher.find(picture)
        surroundings = found.findings.surroundings.get(PERSON)
        verdict = self.engine.observe(picture.frame, found.detections, picture.time_s, now, picture, surroundings)
        self.last_frame_time = now
        self._focus(self._searcher.pipeline)
        reported = found._replace(detections=verdict.detections)
        result = self._searcher.result_of(picture, reported, now, verdict.zones or None, verdict.impaired)
        raised = None
        if verdict.events:
            events = [event.model_copy(update={"frame": picture.index}) for event in verdict.events]
            heads = found.findings.detections if self._site().blur_heads else None
            jpeg = evidence(picture.frame, self.spec, verdict, heads)
            raised = Raised(now, events, self.checkpoint(), jpeg, crossed_lines(self.spec, events))
        picture.frame.shed_features()
        return AnalysedPicture(picture, found.findings, result, raised)

    def end_visits(self, now: datetime) -> Raised | None:
        """For a camera that has been without pictures for too long."""
        return self._without_picture(self.engine.forget_objects(now), now)

    def checkpoint(self) -> Checkpoint:
        if self._handed:
            pipeline = self._handed.pipeline
        else:
            assert self._searcher
            pipeline = self._searcher.pipeline.memory()
        return Checkpoint(
            time=self.last_frame_time, next_frame=self.next_frame, pipeline=pipeline, engine=self.engine.memory()
        )

    def _allow_for_absence(self, pipeline: Pipeline, now: datetime) -> None:
        """Time has passed since the checkpoint, in which people have moved and their visits have gone on.

        A recording that carries on from its next frame has stood still meanwhile.
        """
        if self._handed and self._handed.time:
            away_s = 0 if self._handed.next_frame else max((now - self._handed.time).total_seconds(), 0)
            pipeline.resume(self._handed.pipeline, away_s)
            self.engine.clock.now_s += away_s
        self._handed = None

    def _focus(self, pipeline: Pipeline) -> None:
        if self.engine.armed_zones != self._focused:
            self._focused = self.engine.armed_zones
            pipeline.focus([np.array(zone.polygon) for zone in self._focused])

    def _without_picture(self, events: list[EventDetails], now: datetime) -> Raised | None:
        return Raised(now, events, self.checkpoint(), None, crossed_lines(self.spec, events)) if events else None
