"""People with what they wear, from a set that labels helmets and vests as boxes, and how verdicts on them score."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from detector.arrays import Doubles
from detector.evaluation.labelled import read_set
from detector.gear import Item, Wearing

# Where an item's centre lies, in fractions of the way down its wearer's box.
_USUAL_DEPTH = {Item.HELMET: 0.08, Item.VEST: 0.4}
_DEEPEST = {Item.HELMET: 0.4, Item.VEST: 0.9}


@dataclass(frozen=True)
class Label:
    worn: bool
    box: Doubles | None = None
    """Where the item is or would be, if the set says."""


@dataclass(frozen=True)
class Wearer:
    """An item is missing from `labels` if the set says nothing of it, or contradicts itself."""

    photo: Path
    box: Doubles
    labels: dict[Item, Label] = field(default_factory=dict)


class Tally:
    """Scores the verdict "not worn", given whether each person wears the item. `unknown` counts against recall."""

    def __init__(self, verdicts: Iterable[tuple[bool, Wearing]]) -> None:
        counts = Counter(verdicts)
        self.found, self.passed = counts[False, Wearing.NOT_WORN], counts[False, Wearing.WORN]
        self.accused, self.cleared = counts[True, Wearing.NOT_WORN], counts[True, Wearing.WORN]
        self.without = self.found + self.passed + counts[False, Wearing.UNKNOWN]
        self.wearers = counts.total() - self.without
        self.precision = self.found / max(self.found + self.accused, 1)
        self.recall = self.found / max(self.without, 1)

    def cells(self) -> dict[str, str]:
        """A row of a table, by its headings."""
        return {
            "Precision": f"{self.precision:.2f}",
            "Recall": f"{self.recall:.2f}",
            "Found": f"{self.found} of {self.without}",
            "Passed as `worn`": str(self.passed),
            "Wearers accused": f"{self.accused} of {self.wearers}",
            "Wearers `unknown`": str(self.wearers - self.accused - self.cleared),
        }


def read_wearers(folder: Path) -> list[Wearer]:
    """Every labelled person, close-ups included. The set needs `helmet`, `no-helmet`, `vest` and `no-vest`."""
    photos = [
        [Wearer(frame.path, box) for box in np.concatenate([frame.objects, frame.ignored])]
        for frame in read_set(folder, "person").frames
    ]
    for item in Item:
        for people, labels in zip(photos, _labels_by_photo(folder, item), strict=True):
            _hand_out(item, labels, people)
    return [person for people in photos for person in people]


def _labels_by_photo(folder: Path, item: Item) -> Iterator[list[Label]]:
    for frames in zip(read_set(folder, item).frames, read_set(folder, f"no-{item}").frames, strict=True):
        yield [
            Label(worn, box)
            for worn, frame in zip((True, False), frames, strict=True)
            for box in np.concatenate([frame.objects, frame.ignored])
        ]


def _hand_out(item: Item, labels: list[Label], people: list[Wearer]) -> None:
    """Each label goes to the person on whom it sits best."""
    given: dict[int, list[Label]] = {}
    for label in labels:
        misfits = [_misfit(item, label, person.box) for person in people]
        if min(misfits, default=np.inf) < np.inf:
            given.setdefault(int(np.argmin(misfits)), []).append(label)
    for index, theirs in given.items():
        if len({label.worn for label in theirs}) == 1:
            people[index].labels[item] = min(theirs, key=lambda label: _misfit(item, label, people[index].box))


def _misfit(item: Item, label: Label, person: Doubles) -> float:
    assert label.box is not None
    x, y = ((label.box[:2] + label.box[2:]) / 2 - person[:2]) / (person[2:] - person[:2])
    if not (0 <= x <= 1 and -0.05 <= y <= _DEEPEST[item]):
        return np.inf
    return float(abs(x - 0.5) + 2 * abs(y - _USUAL_DEPTH[item]))
