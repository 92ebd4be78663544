"""Where one end of a bone may lie on a surface, in any orientation."""

from functools import cache

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import make_pose
from osteoshape.kinematics.axes.reference import FITTED_MM, End, reference

_POINTS = 200
_BEYOND_MM = 22
_LONG_MM = 135
_CELL_MM = 2.5
_MARGIN_MM = 15
_FAR_MM = 8
_DISTINCT_DEGREES = 30


def initial_frames(points: Floats, kind: End, count: int) -> list[Floats]:
    """Likely frames of a left bone, `count` at each end, from `points` spread evenly over it."""
    candidates = [_icp(end[:_POINTS], kind) for end in _ends(points, FITTED_MM[kind] + _BEYOND_MM)]
    return [frame for at_end in candidates for frame in _best_distinct(at_end, count)]


def _best_distinct(candidates: list[tuple[float, Floats]], count: int) -> list[Floats]:
    frames: list[Floats] = []
    for _, frame in sorted(candidates, key=lambda attempt: attempt[0]):
        cosines = [(np.sum(frame[:3, :3] * other[:3, :3]) - 1) / 2 for other in frames]
        if max(cosines, default=-1) < np.cos(np.radians(_DISTINCT_DEGREES)):
            frames.append(frame)
        if len(frames) == count:
            break
    return frames


def _ends(points: Floats, length: float) -> list[Floats]:
    """The pieces that may be the end. A short scan can be wider than it is long."""
    along = points @ np.linalg.eigh(np.cov(points.T))[1][:, 2]
    ends = [points] if np.ptp(along) < _LONG_MM else []
    if np.ptp(along) > length:
        ends += [points[along < along.min() + length], points[along > along.max() - length]]
    return [end for end in ends if len(end) >= _POINTS]


def _icp(points: Floats, kind: End) -> list[tuple[float, Floats]]:
    """Iterative closest points from 60 evenly spread rotations at once, with each one's misfit."""
    knee, centre = reference(kind), points.mean(axis=0)
    centred = points - centre
    rotations = Rotation.create_group("I").as_matrix()
    translations = np.average(knee.points, 0, knee.areas)[None, None]
    for _ in range(15):
        targets = _nearest(centred @ rotations + translations, kind)
        translations = (np.ones(len(points)) @ targets)[:, None] / len(points)
        left, _, right = np.linalg.svd(centred.T @ targets)
        left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
        rotations = left @ right
    gaps = np.linalg.norm(centred @ rotations + translations - targets, axis=2)
    return [
        (
            float(np.minimum(gap, _FAR_MM).mean()),
            make_pose(rotation, centre - rotation @ translation[0]),
        )
        for gap, rotation, translation in zip(gaps, rotations, translations, strict=True)
    ]


def _nearest(points: Floats, kind: End) -> Floats:
    corner, table = _nearest_table(kind)
    cells = ((points.transpose(2, 0, 1).copy() - corner[:, None, None]) / _CELL_MM).astype(int)
    flat = np.ravel_multi_index(tuple(cells), table.shape[:3], mode="clip")
    nearest: Floats = table.reshape(-1, 3).take(flat, axis=0)
    return nearest


@cache
def _nearest_table(kind: End) -> tuple[Floats, Floats]:
    """A grid's corner, and the point of the average bone that is nearest to each of its cells."""
    points = reference(kind).with_shaft
    corner = points.min(axis=0) - _MARGIN_MM
    owners = np.full(((np.ptp(points, axis=0) + 2 * _MARGIN_MM) / _CELL_MM).astype(int), -1)
    owners[tuple(((points - corner) / _CELL_MM).astype(int).T)] = np.arange(len(points))
    cells = ndimage.distance_transform_edt(owners < 0, return_distances=False, return_indices=True)
    return corner, points[owners[tuple(cells)]]
