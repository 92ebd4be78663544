"""What a study reads: its table of groups and subjects, and its trials' curves."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.io.covariates import read_covariates
from osteoshape.io.files.reading import naming
from osteoshape.io.files.tables import TableRow, each_row, read_rows
from osteoshape.kinematics.study.groups import Cell, Member
from osteoshape.kinematics.study.sampling import OUTER_ANGLES, CurveName
from osteoshape.missing import is_missing
from osteoshape.registration.fit import Status
from osteoshape.shapes.names import as_seen

_SUBJECT = (
    r"(subject|participant|patient|specimen|individual|animal)s?[\W_]*(id|no|number|code)?\.?"
)
_LAST_FRAME = 10**6
_MOST_TITLE_ROWS = 100


def read_members(
    path: Path,
    names: Sequence[str],
    group_by: str | None = None,
    subject_by: str | None = None,
    aliases: Mapping[str, Sequence[str]] | None = None,
) -> dict[str, Member]:
    """Each trial's group, condition and subject, which is "" if the table has no subjects.

    `aliases` has what the table may call each trial, by the trial's name.
    """
    columns, _ = read_covariates(path, names, aliases)
    with naming(path):
        for option, title in ("--group-by", group_by), ("--subject-by", subject_by):
            if title is not None and title not in columns:
                raise InputError(f"give {option} one of its columns: {', '.join(columns)}")
        others = [title for title in columns if title != group_by]
        if subject_by is None and len(columns) > 1:
            subject_by = _titled(others, _SUBJECT, "--subject-by")
        factors = [group_by] if group_by else _factors([t for t in others if t != subject_by])
        cells = [_cells(columns, title, names) for title in factors] or [["all"] * len(names)]
        subjects = _cells(columns, subject_by, names) if subject_by else [""] * len(names)
    return {
        name: Member(Cell(*cell), subject)
        for name, subject, *cell in zip(names, subjects, *cells, strict=True)
    }


def _factors(titles: list[str]) -> list[str]:
    if len(titles) <= 1:
        return titles
    found = (_titled(titles, word, "--group-by") for word in ("groups?", "conditions?"))
    if not (factors := list(filter(None, found))):
        raise InputError(f"give --group-by one of its columns: {', '.join(titles)}")
    return factors


def _titled(titles: list[str], pattern: str, option: str) -> str | None:
    found = [title for title in titles if re.fullmatch(pattern, title, re.IGNORECASE)]
    if len(found) > 1:
        raise InputError(f"give {option} one of these columns: {', '.join(found)}")
    return found[0] if found else None


def _cells(columns: Mapping[str, list[str]], title: str, names: Sequence[str]) -> list[str]:
    cells = columns[title]
    if absent := [name for name, cell in zip(names, cells, strict=True) if is_missing(cell)]:
        raise InputError(f"it gives no {title} for {', '.join(absent)}")
    spellings: dict[str, str] = {}
    for cell in cells:
        if (twin := spellings.setdefault(as_seen(cell).casefold(), cell)) != cell:
            raise InputError(
                f"under {title}, {twin!r} and {cell!r} differ only in case or spacing; "
                "spell them alike"
            )
    return cells


@dataclass(frozen=True, eq=False)
class CurveTable:
    """A trial's kinematics.csv.

    Attributes:
        curves: A value for each frame; NaN where it does not count.
        bones: By joint, its reference and its moving bone.
        counted: By joint, how many frames count.
        locked: The joints with a frame that counts but for its gimbal lock.
        source: Which poses it comes from.
    """

    curves: dict[CurveName, Floats]
    bones: dict[str, tuple[str, str]]
    counted: dict[str, int]
    locked: set[str]
    times: Floats | None
    source: str


def read_curve_table(path: Path, frames: range | None = None, doubtful: bool = False) -> CurveTable:
    """Frames count if they were measured and are `ok`, or with `doubtful` if they have values.

    The arrays cover `frames`, which by default run from 0 to the table's last.
    """
    with naming(path):
        header, rows = _titled_rows(read_rows(path))
        at = {title: column for column, title in enumerate(header)}
        if absent := {"frame", "joint"} - at.keys():
            raise InputError(f"a table of joint curves needs the column {min(absent)!r}")
        numbers = [_frame(row, at["frame"]) for row in rows]
        frames = frames or range(max(numbers, default=-1) + 1)
        names = [title for title in at if title.endswith(("_deg", "_mm"))]
        curves: dict[CurveName, Floats] = {}
        bones, counted, locked, source = {}, dict[str, int](), set(), ""
        times, seen = np.full(len(frames), np.nan), set()
        for row, frame in zip(rows, numbers, strict=True):
            cells = dict(zip(at, map(row.text, at.values()), strict=True))
            joint, source = cells["joint"], cells.get("poses", "")
            if (joint, frame) in seen:
                raise InputError(f"line {row.line} repeats frame {frame} of {joint}")
            seen.add((joint, frame))
            bones[joint] = cells.get("reference", ""), cells.get("moving", "")
            if "time_s" in at:
                times[frame - frames.start] = row.number_or_nan(at["time_s"])
            measured = cells.get("status", "ok").lower() == Status.OK and cells.get("filled") != "1"
            if not measured and not doubtful:
                continue
            counted[joint] = counted.get(joint, 0) + 1
            for name in (name for name in names if not is_missing(cells[name])):
                if cells.get("gimbal_lock") == "1" and name in OUTER_ANGLES:
                    locked.add(joint)
                    continue
                if (joint, name) not in curves:
                    curves[joint, name] = np.full(len(frames), np.nan)
                curves[joint, name][frame - frames.start] = row.number(at[name])
    return CurveTable(
        curves, bones, counted, locked, times if np.isfinite(times).all() else None, source
    )


def _frame(row: TableRow, column: int) -> int:
    if not (frame := row.number(column)).is_integer() or not 0 <= frame <= _LAST_FRAME:
        raise InputError(f"line {row.line}: a frame is a whole number from 0 to {_LAST_FRAME:,}")
    return int(frame)


def holds_curves(path: Path) -> bool:
    """Whether a table is one of joint curves, and not of poses."""
    with naming(path):
        return "joint" in _titled_rows(islice(each_row(path), _MOST_TITLE_ROWS))[0]


def _titled_rows(lines: Iterable[TableRow]) -> tuple[list[str], list[TableRow]]:
    """The titles, and the rows below them. Only a length's title keeps its capitals."""
    rows = [row for row in lines if row.cells and not row.is_comment]
    for index, row in enumerate(rows):
        titles = [cell if cell.endswith("_length_mm") else cell.lower() for cell in row.cells]
        if "frame" in titles:
            return titles, rows[index + 1 :]
    return [], []
