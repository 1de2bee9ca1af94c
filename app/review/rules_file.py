"""The file that `--rules` names: a stream's settings as the API takes or gives them, and the site's time zone."""

import json
from pathlib import Path
from typing import NamedTuple

import yaml
from pydantic import ValidationError

from app.domain.site import SiteSettings
from app.domain.streams import StreamSpec
from app.errors import InputError

_WHOLE_PICTURE = {"zones": [{"name": "the picture", "polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}]}


class Rules(NamedTuple):
    spec: StreamSpec
    site: SiteSettings

    @property
    def has_schedules(self) -> bool:
        return any(shape.schedule for shape in [*self.spec.zones, *self.spec.lines])


class _TextDates(yaml.SafeLoader):
    """YAML 1.1 would read 18:00 as the number 1080, and a date as an object. Both stay as they were typed."""


def _number_or_time(loader: yaml.SafeLoader, node: yaml.ScalarNode) -> int | str:
    return str(node.value) if ":" in node.value else loader.construct_yaml_int(node)


_TextDates.add_constructor("tag:yaml.org,2002:int", _number_or_time)
_TextDates.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: str(node.value))


def read_rules(file: Path | None) -> Rules:
    """Without a file, anyone in the picture is an incident."""
    try:
        return _rules_of(_parsed(file) if file else _WHOLE_PICTURE)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise InputError(f"{file}: {place}: {fault['msg'].removeprefix('Value error, ')}") from None
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(f"{file}: {' '.join(str(error).split())}") from None


def _parsed(file: Path) -> object:
    """JSON may be indented with tabs, which YAML forbids."""
    text = file.read_bytes()
    return json.loads(text) if file.suffix.lower() == ".json" else yaml.load(text, _TextDates)


def _rules_of(given: object) -> Rules:
    if not isinstance(given, dict):
        raise ValueError("it must hold a stream's settings, such as `zones` and `lines`")
    # The page is for someone who has the recording itself, so no head is blurred.
    site = SiteSettings(time_zone=given.get("time_zone"), blur_heads=False)
    is_from_the_api = "state" in given
    wanted = StreamSpec.model_fields.keys() if is_from_the_api else given.keys() - {"time_zone"}
    settings = {"name": "review"} | {key: value for key, value in given.items() if key in wanted} | {"source": "review"}
    spec = StreamSpec.model_validate_json(json.dumps(settings))
    if not (any(line.alert for line in spec.lines) or any(zone.alert and not zone.ignore for zone in spec.zones)):
        raise ValueError("it has no zone or line with `alert` on, so there would be no incident")
    return Rules(spec, site)
