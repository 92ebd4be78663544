"""Autoscoper's `.tra`: a line for each frame, from the volume's frame to the world."""

from pathlib import Path
from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.rigid import as_pose, make_pose
from osteoshape.io.exchange.pose_lines import (
    Track,
    in_unit,
    read_pose_lines,
    require_lines,
    row_values,
)
from osteoshape.io.files.atomic import write_text
from osteoshape.io.files.reading import naming
from osteoshape.io.files.tables import TableRow

Angles = Literal["degrees", "radians"]

_LAST_ROW = (0, 0, 0, 1)


def autoscoper_name(volume: str) -> str:
    """What Autoscoper calls a volume in the names of its files."""
    return volume.partition("_dcm_cropped")[0]


def read_tra(
    path: Path, frame_count: int, unit_mm: float = 1.0, angles: Angles | None = None
) -> list[Track]:
    """A track for each bone in the file: matrices by rows or by columns, or six numbers."""
    with naming(path):
        _, rows = read_pose_lines(path)
        require_lines(rows, frame_count)
        return [in_unit(track, unit_mm) for track in matrix_tracks(rows, angles=angles)]


def matrix_tracks(rows: list[TableRow], skip: int = 0, angles: Angles | None = None) -> list[Track]:
    """A track for each of the poses that stand side by side after the first `skip` columns."""
    for row in rows:
        if len(row.cells) != len(rows[0].cells):
            raise InputError(
                f"line {row.line} has {len(row.cells)} numbers, "
                f"and line {rows[0].line} has {len(rows[0].cells)}"
            )
    matrices = _matrices(np.array([row_values(row)[skip:] for row in rows]), angles)
    return [
        [_pose(matrix, row.line) for matrix, row in zip(bone, rows, strict=True)]
        for bone in matrices.swapaxes(0, 1)
    ]


def write_tra(path: Path, track: Track, unit_mm: float = 1.0) -> None:
    """Write with Autoscoper's default options: matrices by rows, commas, and NaN for a gap."""

    def line(pose: Floats | None) -> str:
        if pose is None:
            return ",".join(["NaN"] * 16)
        return ",".join(f"{value:z.10f}" for value in pose.ravel())

    write_text(path, "".join(f"{line(pose)}\n" for pose in in_unit(track, 1 / unit_mm)))


def _matrices(table: Floats, angles: Angles | None) -> Floats:
    """(frames, bones, 4, 4). The file does not record how it was saved."""
    count, width = table.shape
    if width % 16 == 0:
        blocks = table.reshape(count, -1, 4, 4)
        # Rows of 48 numbers may also be eight bones with six each.
        for matrices in blocks, blocks.swapaxes(2, 3):
            ends = matrices[:, :, 3]
            if (np.isclose(ends, _LAST_ROW, atol=1e-6) | np.isnan(ends)).all():
                return matrices
        if width % 6 or np.isclose(blocks[:, :, 3, 3], 1).mean() > 0.5:
            raise InputError(
                "not every matrix has 0, 0, 0, 1 as its last row, or as its last column"
            )
    if width % 6:
        raise InputError(f"a line has {width} numbers, and each bone needs 16 or 6")
    return _from_six(table.reshape(count, -1, 6), angles)


def _from_six(numbers: Floats, angles: Angles | None) -> Floats:
    known = np.isfinite(numbers).all(axis=2)
    if not (known | np.isnan(numbers).all(axis=2)).all():
        raise InputError("a pose is partly NaN")
    matrices = np.full((*known.shape, 4, 4), np.nan)
    if not known.any():
        return matrices
    turns = numbers[known][:, 3:]
    if angles is None and 0 < np.abs(turns).max() <= 2 * np.pi:
        raise InputError(
            "its angles are small enough to be radians or degrees: "
            "say which when importing it, or save it as matrices"
        )
    rotations = Rotation.from_euler("ZYX", turns, degrees=angles != "radians").as_matrix()
    matrices[known] = list(map(make_pose, rotations, numbers[known][:, :3]))
    return matrices


def _pose(matrix: Floats, line: int) -> Floats | None:
    return None if np.isnan(matrix).all() else as_pose(matrix, f"the pose on line {line}")
