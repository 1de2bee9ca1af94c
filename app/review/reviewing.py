"""A review from start to finish."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from itertools import count
from pathlib import Path

from app.errors import InputError
from app.media.files import printable
from app.review.clips import make_playable, write_clips
from app.review.findings import findings_in
from app.review.footage import Footage, survey
from app.review.page import Review, ReviewedIncident, ReviewedRecording
from app.review.rules_file import Rules
from app.review.stretches import Analysed, analyse_all, cut
from app.worker.model_cache import ModelCache

Progress = Callable[[str, float, float], None]
"""Hears the name of a stage, its total, and how much of that is done."""


@dataclass(frozen=True)
class Reviewer:
    """`models` is the folder of any model files that the rules name."""

    rules: Rules
    models: Path
    cores: int
    on_progress: Progress

    def review(self, paths: Sequence[Path], start: datetime | None, out: Path) -> Review:
        """With `start`, each recording begins where the last ended. One that cannot be read is listed as a failure."""
        spec = self.rules.spec
        # The kernels are compiled here, or each process would compile them for itself.
        classifiers = ModelCache(self.models).ready(spec.models, spec.search_options())
        spec.check_labels({each.profile.label for each in classifiers})
        recordings, failures = self._survey(paths, start)
        stretches, total_s = cut(recordings, self.rules, self.cores), sum(each.duration_s for each in recordings)
        show = partial(self.on_progress, "searching", total_s)
        analysed = analyse_all(stretches, self.rules, self.models, self.cores, show)
        reviewed, numbers = [], count(1)
        for index, footage in enumerate(recordings):
            self.on_progress("cutting clips", len(recordings), index)
            parts = [part for each, part in zip(stretches, analysed, strict=True) if each.footage is footage]
            failures += dict.fromkeys(part.failure for part in parts if part.failure)
            reviewed.append(self._write(footage, parts, numbers.__next__, out))
        review = Review(recordings=reviewed, failures=failures)
        review.write(out)
        return review

    def _survey(self, paths: Sequence[Path], start: datetime | None) -> tuple[list[Footage], list[str]]:
        recordings, failures = [], []
        for index, path in enumerate(paths):
            self.on_progress("reading", len(paths), index)
            try:
                footage = survey(path, start)
            except InputError as error:
                if start and path is not paths[-1]:
                    raise InputError(f"{error}, so the times of those after it are unknown") from None
                failures.append(str(error))
                continue
            if self.rules.has_schedules and not footage.is_dated:
                raise InputError(f"{printable(path)} has no date, which the rules' schedules need: give --start")
            recordings.append(footage)
            start = start and start + timedelta(seconds=footage.duration_s)
        if not recordings:
            raise InputError(failures[0])
        return recordings, failures

    def _write(
        self, footage: Footage, parts: Sequence[Analysed], next_number: Callable[[], int], out: Path
    ) -> ReviewedRecording:
        spec, site = self.rules
        findings = findings_in(footage, (each for part in parts for each in part.happenings), spec)
        incidents = [ReviewedIncident.of(next_number(), finding, footage, site) for finding in findings]
        clips = {out / incident.clip: finding for incident, finding in zip(incidents, findings, strict=True)}
        for incident, finding in zip(incidents, findings, strict=True):
            if incident.picture and finding.jpeg:
                (out / incident.picture).write_bytes(finding.jpeg)
        if clips:
            write_clips(footage, clips, spec.view)
        with ThreadPoolExecutor(self.cores) as pool:
            list(pool.map(make_playable, clips))
        return ReviewedRecording.of(footage, sum(part.damaged_frames for part in parts), incidents, site)
