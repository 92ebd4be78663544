"""Slicer's markups files."""

import json
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.io.files.atomic import write_text
from osteoshape.io.files.reading import read_text
from osteoshape.io.files.tables import read_rows
from osteoshape.io.landmarks.numbers import coordinates
from osteoshape.io.landmarks.specimen import Specimen, chain

_IS_RAS = {"RAS": True, "0": True, "LPS": False, "1": False}
_MILLIMETRES = {"mm": 1.0, "um": 1e-3, "cm": 10.0, "m": 1e3}
_LABEL, _STATUS = 11, 14
_PLACED = ("2", "")
_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/"
    "Resources/Schema/markups-schema-v1.0.3.json#"
)


def read_markups_json(path: Path) -> list[Specimen]:
    try:
        document = json.loads(read_text(path), parse_int=float)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: this is not valid JSON ({error.msg})") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply to be a markups file") from None
    markups = _objects(document, "markups")
    if len(markups) != 1:
        raise InputError(f"there are {len(markups)} markups; save one for each specimen")
    [markup] = markups
    controls = _objects(markup, "controlPoints")
    points = np.array([_position(each, at + 1) for at, each in enumerate(controls)]).reshape(-1, 3)
    links = chain(0, len(points)) if markup.get("type") in ("Curve", "ClosedCurve") else []
    if markup.get("type") == "ClosedCurve":
        links.append((len(points) - 1, 0))
    specimen = Specimen(
        re.sub(r"(?i)\.mrk$", "", path.stem),
        points * _millimetres(markup.get("coordinateUnits") or "mm"),
        [str(control.get("label", "")) for control in controls],
        links,
        ras=_is_ras(str(markup.get("coordinateSystem", "LPS"))),
    )
    return [specimen]


def read_fcsv(path: Path) -> list[Specimen]:
    system = re.search(r"(?im)^\W*#\s*CoordinateSystem\s*=\s*(\w+)", read_text(path))
    if not system:
        raise InputError("it does not say RAS or LPS; add a line such as # CoordinateSystem = LPS")
    rows = [row for row in read_rows(path) if row.cells and not row.text(0).startswith("#")]
    if short := [row.line for row in rows if len(row.cells) < _LABEL]:
        raise InputError(f"line {short[0]} is too short for a point of a markups file")
    placed = [at for at, row in enumerate(rows) if row.text(_STATUS) in _PLACED]
    points = np.full((len(rows), 3), np.nan)
    points[placed] = coordinates([rows[at] for at in placed], (1, 2, 3))
    return [Specimen(path.stem, points, [row.text(_LABEL) for row in rows], ras=_is_ras(system[1]))]


def write_markups(path: Path, labels: Sequence[str], points: Floats) -> None:
    """A point list in LPS. A point that is NaN is unplaced."""
    controls = [
        {"label": label, "position": point.tolist(), "positionStatus": "defined"}
        if np.isfinite(point).all()
        else {"label": label, "positionStatus": "undefined"}
        for label, point in zip(labels, points, strict=True)
    ]
    markup = {
        "type": "Fiducial",
        "coordinateSystem": "LPS",
        "coordinateUnits": "mm",
        "controlPoints": controls,
    }
    write_text(path, json.dumps({"@schema": _SCHEMA, "markups": [markup]}, indent=2) + "\n")


def _objects(parent: Any, key: str) -> list[dict[str, Any]]:
    items = parent.get(key) if isinstance(parent, dict) else None
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(f"there is no list of {key}, so this is not a markups file with points")
    return items


def _position(control: dict[str, Any], number: int) -> list[float]:
    position = control.get("position")
    if not position or control.get("positionStatus", "defined") != "defined":
        return [math.nan] * 3
    if not isinstance(position, list) or list(map(type, position)) != [float] * 3:
        raise InputError(f"the position of point {number} is not three numbers")
    return position


def _is_ras(system: str) -> bool:
    if system.upper() not in _IS_RAS:
        raise InputError(f"the coordinate system is {system[:40]!r}, not RAS or LPS")
    return _IS_RAS[system.upper()]


def _millimetres(units: Any) -> float:
    code = str(units[0] if isinstance(units, list) else units)
    if code not in _MILLIMETRES:
        raise InputError(f"the unit {code[:40]!r} is not one of {', '.join(_MILLIMETRES)}")
    return _MILLIMETRES[code]
