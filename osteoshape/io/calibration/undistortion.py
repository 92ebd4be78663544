"""XMALab's undistortion tables (`_LUT.csv`), and frames seen through one."""

from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path
from typing import Any

import numpy as np

from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError
from osteoshape.io.files.atomic import atomic_file
from osteoshape.io.files.reading import naming
from osteoshape.io.files.tables import TableRow, each_row
from osteoshape.rig.table import Resampler, require_raw

_LEAST_SIDE = 8
_LAYOUT = "an XMALab table (_LUT.csv) has 2 × height rows of width numbers, the x map then the y"


def read_undistortion(path: Path) -> Floats:
    """(2, height, width): where each corrected pixel lies in the raw image, u then v."""
    with naming(path):
        lines: list[Floats] = []
        for row in dropwhile(_is_title, each_row(path)):
            if row.cells:
                lines.append(_numbers(row, len(lines[0] if lines else row.cells)))
        if len(lines) < 2 * _LEAST_SIDE or len(lines) % 2:
            raise InputError(f"{_LAYOUT}; this has {len(lines)} such rows")
        table = np.reshape(lines, (2, -1, len(lines[0])))
        _require_positions(table)
        return table


def write_undistortion(path: Path, table: Floats) -> None:
    with atomic_file(path) as staged:
        np.savetxt(staged, np.concatenate(table), fmt="%.7g", delimiter=",")


def _is_title(row: TableRow) -> bool:
    return len(row.cells) < _LEAST_SIDE or not row.has_numbers()


def _numbers(row: TableRow, width: int) -> Floats:
    if len(row.cells) != width:
        raise InputError(f"line {row.line} has {len(row.cells)} numbers, and the first has {width}")
    cells = [cell.replace(",", ".") for cell in row.cells] if row.decimal_comma else row.cells
    try:  # There are millions of cells, so they are looked at one by one only to name a fault.
        numbers = np.array(cells, float)
    except ValueError:
        numbers = np.array(row.numbers())
    wild = np.flatnonzero(~(np.abs(numbers) < np.finfo(np.float32).max))
    if len(wild):
        raise InputError(f"line {row.line}, column {wild[0] + 1} is not a position in an image")
    return numbers.astype(np.float32)


def _require_positions(table: Floats) -> None:
    """Refuse displacements, maps in the other order, and a file that holds only one map."""
    known = (table[0] >= 0) & (table[1] >= 0)
    across = np.diff(table[0], axis=1)[known[:, 1:] & known[:, :-1]]
    down = np.diff(table[1], axis=0)[known[1:] & known[:-1]]
    if not all(len(steps) and 0.5 < np.median(np.abs(steps)) < 2 for steps in (across, down)):
        raise InputError(f"the numbers do not advance by about a pixel at a time: {_LAYOUT}")


class _Undistorted(Sequence[Array]):
    def __init__(self, frames: Sequence[Array], table: Floats) -> None:
        self._frames = frames
        self._resample = Resampler(table)

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        return self._resample(self._frames[index])


def undistorted(frames: Sequence[Array], table: Floats) -> Sequence[Array]:
    """The frames, corrected on demand. The table is checked against the first frame now."""
    require_raw(frames[0], table)
    return _Undistorted(frames, table)
