"""Who is who: pairs modes with measurements, and gives a person who comes back into view their old `track_id`."""

import math
from collections.abc import Iterator

import numpy as np

from detector.arrays import Doubles, Floats, Ints, kernel
from detector.mixture import invert
from detector.modes import Modes
from tracking.belief import CREDIBLE, MODE, Belief
from tracking.memory import Track

_GATE = 12.0  # squared Mahalanobis distance
_COLOUR_UNIT = 14.0  # the root mean square difference between two views of one person
_MEMORY_S = 4.0
_KNOWN_AFTER = 3  # sightings before an identity is worth remembering


class Identities:
    """`ids` yields fresh track ids, and may be shared with other models of the stream."""

    def __init__(self, ids: Iterator[int]) -> None:
        self._ids = ids
        self._lost: Belief = np.zeros(0, MODE)

    def update(self, prior: Belief, posterior: Belief, colours: Floats, clear: Doubles, now_s: float) -> None:
        """Name the newborn of `posterior`, and learn from those just seen.

        `colours` are the posterior's in this frame, and `clear` is how unobstructed each mode is, from 0 to 1.
        """
        self._lost = _still_lost(self._lost, prior, posterior, now_s)
        for index in _recognise(self._lost, posterior, colours, clear, now_s).tolist():
            posterior["track_id"][index] = next(self._ids)


class TrackIds(Iterator[int]):
    """Yields ids that the stream has never used."""

    def __init__(self, upcoming: int) -> None:
        self.upcoming = upcoming

    def __next__(self) -> int:
        self.upcoming += 1
        return self.upcoming - 1


class EarlierTracks:
    """The tracks of a filter that was replaced `away_s` ago. They are recognised as the lost are."""

    def __init__(self, tracks: list[Track], size: tuple[int, int], away_s: float) -> None:
        self.waiting = tracks
        self._size = size
        self._away_s = away_s
        self._waited_s = 0.0
        self._judged: set[int] = set()

    def recognise(self, belief: Belief, elapsed_s: float) -> dict[int, int]:
        """Give their ids to the modes that continue them, in place. Returns each such id by the one that it replaces.

        A mode is judged once, as it becomes credible, so that no id changes after it has been reported.
        """
        if not self.waiting:
            return {}
        chosen = np.flatnonzero((belief["evidence"] > CREDIBLE) & ~np.isin(belief["track_id"], list(self._judged)))
        young, own_ids = belief[chosen], belief["track_id"][chosen].tolist()
        young["sightings"], young["seen_s"] = 1, -1
        gap_s = min(self._away_s + self._waited_s, _MEMORY_S)
        _recognise(self._as_lost(), young, young["colours"].copy(), np.ones(len(young)), gap_s)
        belief["track_id"][chosen] = ids = young["track_id"].tolist()
        self._judged.update(ids)
        still_wanted = self._waited_s < _MEMORY_S
        self.waiting = [track for track in self.waiting if still_wanted and track.id not in ids]
        self._waited_s += elapsed_s
        return {own: given for own, given in zip(own_ids, ids, strict=True) if own != given}

    def _as_lost(self) -> Belief:
        (width, height), lost = self._size, np.zeros(len(self.waiting), MODE)
        lost["mean"] = [(each.x * width, each.y * height, np.log(each.size * height)) for each in self.waiting]
        lost["seen_at"], lost["sightings"] = lost["mean"][:, :2], _KNOWN_AFTER
        lost["track_id"] = [each.id for each in self.waiting]
        lost["colours"] = [each.colours for each in self.waiting]
        return lost


def tracks_of(belief: Belief, label: str, size: tuple[int, int]) -> list[Track]:
    """The modes that are, or once were, credible."""
    (width, height), known = size, belief[belief["peak"] > CREDIBLE]
    columns = known["track_id"].tolist(), known["mean"].tolist(), known["colours"].astype(float).round(1).tolist()
    return [
        Track(track_id, label, x / width, y / height, math.exp(log_size) / height, colours)
        for track_id, (x, y, log_size), colours in zip(*columns, strict=True)
    ]


def pair(belief: Belief, likelihood: Modes, colours: Floats) -> Ints:
    """For each mode, the component of `likelihood` that measures it, or -1. `colours` are the likelihood's."""
    return cheapest_first(_pair_costs(belief, likelihood.means, likelihood.covariances, likelihood.scores, colours))


@kernel
def _pair_costs(belief: Belief, means: Doubles, covariances: Doubles, scores: Doubles, colours: Floats) -> Doubles:
    """-2 log of how well each measurement explains each mode; infinite outside the gate."""
    costs, precision = np.full((len(belief), len(scores)), np.inf), np.empty((3, 3))
    for i, mode in enumerate(belief):
        size = np.exp(mode.mean[2])
        for j in range(len(scores)):
            if abs(means[j, 0] - mode.mean[0]) > 2 * size or abs(means[j, 1] - mode.mean[1]) > 2 * size:
                continue
            # Boxes err further than a Gaussian allows when their object is partly hidden.
            volume = invert(mode.covariance + 2 * covariances[j], precision)
            step = means[j] - mode.mean
            distance = ((precision * step).sum(axis=1) * step).sum()
            if distance < _GATE:
                doubt = 2 * np.log1p(np.exp(-mode.evidence)) - 4 * np.log(scores[j])
                costs[i, j] = distance + np.log(volume / size**4) + doubt + _unlikeness(mode.colours, colours[j])
    return costs


@kernel
def _unlikeness(a: Floats, b: Floats) -> float:
    return min(float(((a - b) ** 2).mean()) / _COLOUR_UNIT**2, 8.0)


@kernel
def cheapest_first(costs: Doubles) -> Ints:
    """A one-to-one choice of a column for each row, or -1."""
    chosen, taken = np.full(len(costs), -1), np.zeros(costs.shape[1], np.bool_)
    possible = np.flatnonzero(np.isfinite(costs))
    for flat in possible[np.argsort(costs.ravel()[possible])]:
        row, column = divmod(flat, costs.shape[1])
        if chosen[row] < 0 and not taken[column]:
            chosen[row], taken[column] = column, True
    return chosen


@kernel
def _still_lost(lost: Belief, prior: Belief, posterior: Belief, now_s: float) -> Belief:
    """Those of `lost` and `prior` that are absent from `posterior`, and recent and established enough to keep."""
    known = np.concatenate((lost, prior))
    keep = np.zeros(len(known), np.bool_)
    for i, mode in enumerate(known):
        keep[i] = mode.peak > 0 and mode.sightings >= _KNOWN_AFTER and now_s - mode.seen_s < _MEMORY_S
        for alive in posterior:
            keep[i] &= alive.track_id != mode.track_id
    remembered: Belief = known[keep]
    return remembered


@kernel
def _recognise(lost: Belief, posterior: Belief, colours: Floats, clear: Doubles, now_s: float) -> Ints:
    """Give young modes the identities of the lost that they continue. Returns the modes that need a new one."""
    costs = np.full((len(posterior), len(lost)), np.inf)
    for i, mode in enumerate(posterior):
        if mode.sightings == 1 and mode.seen_s == now_s:
            mode.colours[:], mode.seen_at[:] = colours[i], mode.mean[:2]
        elif mode.seen_s == now_s:
            mode.colours[:] += np.float32(0.25 * clear[i] ** 2) * (colours[i] - mode.colours)
        if mode.sightings <= _KNOWN_AFTER and mode.evidence > CREDIBLE:
            for j, old in enumerate(lost):
                gap, size = now_s - old.seen_s, np.exp(old.mean[2])
                drift = (mode.mean[:2] - old.seen_at - 0.7 * gap * old.velocity) / size
                distance = (drift[0] ** 2 + 3 * drift[1] ** 2) / (0.15 + 0.3 * gap) ** 2
                cost = distance + ((mode.mean[2] - old.mean[2]) / 0.2) ** 2 + _unlikeness(old.colours, colours[i])
                if cost < 7 and old.sightings > mode.sightings:
                    costs[i, j] = cost
    for i, j in enumerate(cheapest_first(costs)):
        if j >= 0:
            posterior[i].track_id = lost[j].track_id
            posterior[i].sightings += _KNOWN_AFTER
    return np.flatnonzero(posterior["track_id"] == 0)
