"""The three label formats, read into one form. A reader adds what it cannot read to `faults`, and goes on."""

import math
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from detector.evaluation.coco import LabelsError, read_document, read_text

Box = tuple[float, ...]

_YOLO_SLACK = 0.2  # a box may overhang its photo by a tenth on each side


class Mark(NamedTuple):
    """One labelled object."""

    name: str  # of its class
    box: Box  # x1, y1, x2, y2
    is_ignored: bool  # a crowd, or a `difficult` object
    where: str  # its file and line


class Sheet(NamedTuple):
    """The labels of one photo."""

    file: Path
    image: str  # as `file` names it
    marks: list[Mark]
    size: tuple[float, float] | None = None  # the width and height that `file` states
    in_fractions: bool = False  # of the photo's sides; otherwise boxes are in pixels


def coco_sheets(file: Path, faults: list[str]) -> list[Sheet]:
    try:
        document = read_document(file)
    except LabelsError as error:
        faults += error.faults
        return []
    names, sheets = {category.id: category.name for category in document.categories}, {}
    for index, image in enumerate(document.images):
        if image.id in sheets or not image.file_name:
            faults.append(f"{file}: images.{index}: it needs a file_name, and an id that no other image has")
        sheets[image.id] = Sheet(file, image.file_name or "", [], _stated(image.width, image.height))
    for index, each in enumerate(document.annotations):
        where = f"{file}: annotations.{index}"
        if each.image_id not in sheets:
            faults.append(f"{where}: no image has the id {each.image_id}")
            continue
        where += f" (on {sheets[each.image_id].image})"
        if each.category_id in names:
            sheets[each.image_id].marks.append(Mark(names[each.category_id], each.corners, bool(each.iscrowd), where))
        else:
            faults.append(f"{where}: no category has the id {each.category_id}")
    return [sheet for sheet in sheets.values() if sheet.image]


def yolo_sheet(file: Path, names: dict[int, str], faults: list[str], *, has_keypoints: bool = False) -> Sheet:
    """Without `names`, a class is known by its number."""
    marks = []
    for number, line in enumerate(read_text(file).splitlines(), 1):
        where, fields = f"{file}:{number}", line.split()
        try:
            if fields:
                box = _yolo_box(fields[1:5] if has_keypoints else fields[1:])
                marks.append(Mark(_yolo_class(fields[0], names), box, False, where))
        except ValueError as error:
            faults.append(f"{where}: {error}")
    return Sheet(file, file.stem, marks, in_fractions=True)


def _yolo_class(field: str, names: dict[int, str]) -> str:
    index = _number(field)
    if index < 0 or not index.is_integer():
        raise ValueError(f"the class must be a whole number from 0, not {field}")
    if names and index not in names:
        raise ValueError(f"class {field} is unknown: the set names classes {min(names)} to {max(names)}")
    return names.get(int(index), str(int(index)))


def _yolo_box(fields: list[str]) -> Box:
    """From a centre and a size, perhaps followed by a confidence or a track's id, or from the points of an outline."""
    if len(fields) < 4 or (len(fields) > 5 and len(fields) % 2):
        raise ValueError(f"expected a class, then 4 numbers or the points of an outline, not {len(fields) + 1} fields")
    values = [_number(field) for field in fields][: len(fields) // 2 * 2]
    for value in values:
        if not -_YOLO_SLACK <= value <= 1 + _YOLO_SLACK:
            raise ValueError(f"{value:g} is out of range: YOLO coordinates are fractions from 0 to 1")
    if len(values) == 4:
        x, y, width, height = values
        return x - width / 2, y - height / 2, x + width / 2, y + height / 2
    return min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])


def voc_sheet(file: Path, faults: list[str]) -> Sheet:
    root, marks = _read_xml(file, faults), []
    for item in root.findall("object"):
        name, where = item.findtext("name", "").strip(), f"{file}:{item.get('line')}"
        edges = [_voc_number(item, f"bndbox/{edge}", file, faults) for edge in ("xmin", "ymin", "xmax", "ymax")]
        if not name:
            faults.append(f"{where}: the object has no name")
        elif all(map(math.isfinite, edges)):
            # VOC counts pixels from 1 and includes both ends.
            box = edges[0] - 1, edges[1] - 1, edges[2], edges[3]
            marks.append(Mark(name, box, item.findtext("difficult", "").strip().lower() in ("1", "true"), where))
    size = _stated(*(_voc_number(root, f"size/{side}", file, []) for side in ("width", "height")))
    return Sheet(file, root.findtext("filename", "").strip(), marks, size)


def _read_xml(file: Path, faults: list[str]) -> Element:
    """Each element has its `line`, which ElementTree's own parser forgets."""
    parser, builder = expat.ParserCreate(), TreeBuilder()
    parser.StartElementHandler = lambda tag, _: builder.start(tag, {"line": str(parser.CurrentLineNumber)})
    parser.EndElementHandler, parser.CharacterDataHandler = builder.end, builder.data
    text = read_text(file)
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        faults.append(f"{file}:{error.lineno}: faulty XML: {expat.ErrorString(error.code)}")
        return Element("annotation")
    return builder.close()


def _voc_number(parent: Element, path: str, file: Path, faults: list[str]) -> float:
    """NaN for a fault."""
    element = parent.find(path)
    if element is None:
        faults.append(f"{file}:{parent.get('line')}: the object has no {path}")
        return math.nan
    try:
        return _number((element.text or "").strip())
    except ValueError as error:
        faults.append(f"{file}:{element.get('line')}: {element.tag}: {error}")
        return math.nan


def _number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{text[:40]!r} is not a number")
    return value


def _stated(width: float | None, height: float | None) -> tuple[float, float] | None:
    """labelImg sometimes writes a size of 0."""
    return (width, height) if width and height and math.isfinite(width + height) else None
