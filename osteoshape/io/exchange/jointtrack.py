"""JointTrack's `.jts` and `.jtak`: poses in a frame at the X-ray source.

With a JointTrack calibration, y is up the image and the bones lie along −z. With a MayaCam one,
JTML works in its "Denver" frame, the camera's own: y is down, and the bones lie along +z.
"""

import warnings
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import make_pose
from osteoshape.io.exchange.pose_lines import (
    UNTRACKED,
    Track,
    read_pose_lines,
    require_lines,
    row_values,
)
from osteoshape.io.files.atomic import write_text
from osteoshape.io.files.reading import naming
from osteoshape.io.files.tables import TableRow

_HEADERS = {".jts": "JT_EULER_312", ".jtak": "JTA_EULER_KINEMATICS"}
_COLUMNS = ("x_tran", "y_tran", "z_tran", "z_rot", "x_rot", "y_rot")
_ORDER = "ZXY"
_HALF_TURN = np.diag([1.0, -1.0, -1.0, 1.0])


def read_jointtrack(path: Path, frame_count: int, camera: Camera, centre: Floats) -> Track:
    """Poses in the world of `camera`, the view that JointTrack was given.

    The model's `centre` must be in front of the source, which tells the file's frame. As in JTML,
    a short file holds the first frames.
    """
    with naming(path):
        titles, rows = read_pose_lines(path)
        if not 0 < len(rows) < frame_count:
            require_lines(rows, frame_count)
        # Any further line above the poses could be a damaged one, and would shift a short file.
        if not any(row.text(0).upper() in _HEADERS.values() for row in titles[-2:]):
            raise InputError(
                f"it does not start with {' or '.join(_HEADERS.values())} and one line of titles"
            )
        stored = _poses([row for row in rows if row.text(0) != UNTRACKED])
        is_denver = 2 * np.sum(stored[:, 2] @ np.append(centre, 1) > 0) > len(stored)
        poses = iter(np.linalg.inv(_to_source(camera, bool(is_denver))) @ stored)
        track = [None if row.text(0) == UNTRACKED else next(poses) for row in rows]
        return track + [None] * (frame_count - len(track))


def uses_denver_frame(camera: Camera) -> bool:
    """Whether JTML needs the camera as a MayaCam file. JointTrack's own has its world fixed."""
    return not np.allclose(camera.extrinsic, _HALF_TURN, atol=1e-4)


def write_jointtrack(path: Path, track: Track, camera: Camera) -> None:
    poses = np.reshape([pose for pose in track if pose is not None], (-1, 4, 4))
    cells = iter(_cells(_to_source(camera, uses_denver_frame(camera)) @ poses))
    rows = [[UNTRACKED] * 6 if pose is None else next(cells) for pose in track]
    lines = [_HEADERS[path.suffix], *(",\t".join(row) for row in [_COLUMNS, *rows])]
    write_text(path, "\n".join(lines) + "\n")


def _to_source(camera: Camera, denver: bool) -> Floats:
    return camera.extrinsic if denver else _HALF_TURN @ camera.extrinsic


def _poses(rows: list[TableRow]) -> Floats:
    values = np.reshape([_six(row) for row in rows], (-1, 6))
    rotations = Rotation.from_euler(_ORDER, values[:, 3:], degrees=True).as_matrix()
    return np.reshape(list(map(make_pose, rotations, values[:, :3])), (-1, 4, 4))


def _six(row: TableRow) -> Floats:
    values = row_values(row)
    if len(values) != len(_COLUMNS) or np.isnan(values).any():
        raise InputError(f"line {row.line} needs six numbers: {', '.join(_COLUMNS)}")
    return values


def _cells(poses: Floats) -> list[list[str]]:
    # In gimbal lock SciPy warns, and its angles still give the rotation.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        turns = Rotation.from_matrix(poses[:, :3, :3]).as_euler(_ORDER, degrees=True)
    return [[f"{value:z.6f}" for value in row] for row in np.c_[poses[:, :3, 3], turns]]
