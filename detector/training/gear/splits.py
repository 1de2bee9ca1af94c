"""Which people are learnt from, which set the thresholds, and which are only measured."""

from collections.abc import Iterable
from dataclasses import dataclass

from detector.gear import Item
from detector.training.gear.examples import Examples, Patch
from detector.training.gear.people import share_of


@dataclass(frozen=True)
class Split:
    learnt: list[Patch]
    calibrating: list[Patch]
    measured: list[Patch]


def split(patches: Iterable[Patch], *, calibrating: Iterable[int], measured: Iterable[int] = ()) -> Split:
    """By photo. The numbers say which tenths go where, and the rest are learnt from."""
    parts = Split([], [], [])
    places = dict.fromkeys(calibrating, parts.calibrating) | dict.fromkeys(measured, parts.measured)
    for patch in patches:
        places.get(share_of(patch.person.photo, 10), parts.learnt).append(patch)
    return parts


@dataclass(frozen=True)
class Splits:
    site: Split
    hard_hats: Split
    passers_by: Split
    everyday: Split

    @classmethod
    def of(cls, site: list[Patch], hard_hats: list[Patch], passers_by: list[Patch], everyday: list[Patch]) -> "Splits":
        return cls(
            split(site, calibrating=(0, 5)),
            split(hard_hats, calibrating=(1,), measured=(0, 5)),
            split(passers_by, calibrating=(1,)),
            split(everyday, calibrating=(1,)),
        )

    def examples(self) -> Examples:
        helmeted = [patch for patch in self.hard_hats.learnt if patch.person.labels[Item.HELMET].worn]
        bare = [patch for patch in self.hard_hats.learnt if not patch.person.labels[Item.HELMET].worn]
        groups = self.site.learnt, helmeted, bare, self.passers_by.learnt, self.everyday.learnt
        return Examples(list(zip(groups, (24, 36, 20, 13, 7), strict=True)), seed=0)

    def calibrating(self) -> list[Patch]:
        parts = self.site, self.hard_hats, self.passers_by, self.everyday
        return [patch for part in parts for patch in part.calibrating]
