"""Rigid poses as 4×4 matrices."""

import numpy as np
from numpy.typing import ArrayLike

from osteoshape.arrays import Floats
from osteoshape.errors import InputError

# This accepts a rotation that was typed with two decimals, but not one that also scales.
_ROTATION_TOLERANCE = 0.02


def as_rotation(matrix: ArrayLike, what: str) -> Floats:
    """The rotation nearest to a 3×3 matrix that differs from one by rounding only."""
    given = np.array(matrix, float, order="C")
    left, scales, right = np.linalg.svd(given)
    if np.abs(scales - 1).max() > _ROTATION_TOLERANCE:
        raise InputError(f"{what} is not a rotation: it scales or shears")
    rotation: Floats = left @ right
    if np.linalg.det(rotation) < 0:
        raise InputError(f"{what} is not a rotation: it mirrors")
    # A rotation keeps its last bits, or its copy in a scene or a worker would track differently.
    return given if np.abs(given - rotation).max() < 1e-13 else rotation


def as_pose(matrix: ArrayLike, what: str = "the pose") -> Floats:
    """An exactly rigid 4×4 pose from its top three rows or all four."""
    try:
        rows = np.asarray(matrix, float)
    except (TypeError, ValueError):
        rows = np.empty(0)
    if rows.shape not in ((3, 4), (4, 4)) or not np.isfinite(rows).all():
        raise InputError(f"{what} must be 3 or 4 rows of 4 finite numbers")
    if len(rows) == 4 and not np.allclose(rows[3], (0, 0, 0, 1)):
        raise InputError(f"{what} must end with the row 0, 0, 0, 1; is it transposed?")
    return make_pose(as_rotation(rows[:3, :3], what), rows[:3, 3])


def make_pose(rotation: ArrayLike, translation: ArrayLike) -> Floats:
    pose = np.eye(4)
    pose[:3, :3] = rotation
    pose[:3, 3] = translation
    return pose


def reflection(point: Floats, normal: Floats) -> Floats:
    """The 4×4 matrix that mirrors in a plane."""
    flip = np.eye(3) - 2 * np.outer(normal, normal) / (normal @ normal)
    return make_pose(flip, point - flip @ point)


def transform_points(matrix: Floats, points: Floats) -> Floats:
    """Apply an affine 4×4 matrix to points of shape (..., 3)."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def move_pose(pose: Floats, centre: Floats, translation: ArrayLike, rotation: ArrayLike) -> Floats:
    """Rotate a model about its own `centre`, then translate it.

    `translation` (mm) and `rotation` (a rotation vector in degrees) are along the world's axes.
    """
    from scipy.spatial.transform import Rotation  # It is too slow to import with the data types.

    change = Rotation.from_rotvec(np.array(rotation, float), degrees=True)
    matrix = change.as_matrix() @ pose[:3, :3]
    position = transform_points(pose, centre) + np.asarray(translation)
    return make_pose(matrix, position - matrix @ centre)


def pose_motion(first: Floats, second: Floats, centre: Floats) -> tuple[Floats, Floats]:
    """The translation and rotation that `move_pose` needs to take `first` to each `second`."""
    from scipy.spatial.transform import Rotation

    rotation = Rotation.from_matrix(second[..., :3, :3] @ first[:3, :3].T).as_rotvec(degrees=True)
    moved = second[..., :3, :3] @ centre + second[..., :3, 3]
    return moved - transform_points(first, centre), rotation


def pose_error(first: Floats, second: Floats, centre: Floats) -> tuple[float, float]:
    """How far apart two poses put the model's `centre` (mm), and their relative angle (degrees)."""
    translation, rotation = pose_motion(first, second, centre)
    return float(np.linalg.norm(translation)), float(np.linalg.norm(rotation))
