"""The card that describes a trained model."""

from collections.abc import Sequence

from detector.evaluation.scores import Scores
from detector.training.exports.dataset import Dataset
from detector.training.sources import Photo, count_objects
from detector.training.subject import Subject

_FEW_OBJECTS = 50


def card_text(name: str, subject: Subject, dataset: Dataset, steps: int, scores: Scores) -> str:
    """Markdown for the model file `name`."""
    rows = "\n".join(
        f"| `{part.folder.resolve().name}` | {part.layout} | {_counts(part.training)} | {_counts(part.validation)} |"
        for part in dataset.parts
    )
    split = "were held out at random" if dataset.is_held_out else "are the export's validation split"
    caution = " So few objects give only a rough figure." if scores.objects < _FEW_OBJECTS else ""
    return f"""# `{subject.label}`

`{name}` finds what its data labels {", ".join(f"`{each}`" for each in dataset.classes)}. `mspw train` made it.

## Data

| Set | Layout | Training photos | Objects | Validation photos | Objects |
|---|---|--:|--:|--:|--:|
{rows}

## Model

A tiny network steers the particles, and a larger one judges the windows that it retains. The judge took
{steps:,} steps, starting from the ImageNet weights of MobileNetV4-Conv-Small (Qin et al.; weights by Ross Wightman).
The object's usual width / height is {subject.aspect:g}, and the default min height is {subject.min_height:g} px
in pictures up to 1080p.

## Validation

| AP at IoU 0.5 | Precision at 0.5 | Recall at 0.5 |
|--:|--:|--:|
| {scores.ap:.3f} | {scores.precision:.2f} | {scores.recall:.2f} |

The validation photos {split}, and were searched at default settings.{caution}
No weights are learnt from them, but they set the score of 0.5, at the best F1. Expect less on other cameras and scenes.
"""


def _counts(photos: Sequence[Photo]) -> str:
    return f"{len(photos):,} | {count_objects(photos):,}"
