"""The rules that a stream's shapes have. A new kind of rule is listed here, and nowhere else."""

from collections.abc import Callable, Iterator

from app.domain.checkpoint import Saved
from app.domain.geometry import Size
from app.domain.shapes import Line, Zone
from app.domain.streams import StreamSpec
from app.rules.falls import FallRule
from app.rules.lines import LineRule
from app.rules.plant import PlantRule
from app.rules.rule import Rule
from app.rules.zones import ZoneRule

# The names are stored in checkpoints.
# Beside a zone's rule stands the field that asks for it.
ZONE_RULES: dict[str, tuple[Callable[[Zone, Size, Saved], Rule], str | None]] = {
    "visits": (ZoneRule, None),
    "falls": (FallRule, "down_s"),
    "plant": (PlantRule, "near_plant_m"),
}
LINE_RULES: dict[str, Callable[[Line, Size, Saved], Rule]] = {"crossings": LineRule}


def build_rules(spec: StreamSpec, size: Size, saved: Callable[[str], Saved]) -> Iterator[tuple[str, Rule]]:
    """Each rule with its key, which an edit does not change. `saved` gives a key's state, empty for a new rule."""
    for line in spec.lines:
        for kind, build_for_line in LINE_RULES.items():
            yield (key := f"{kind}/{line.key}"), build_for_line(line, size, saved(key))
    for zone in (zone for zone in spec.zones if not zone.ignore):
        for kind, (build_for_zone, field) in ZONE_RULES.items():
            if field is None or getattr(zone, field):
                yield (key := f"{kind}/{zone.key}"), build_for_zone(zone, size, saved(key))
