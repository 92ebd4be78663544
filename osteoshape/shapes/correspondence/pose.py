"""A specimen's pose from no guess: many starts, refined together by iterated closest points."""

from itertools import product

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import make_pose
from osteoshape.shapes.correspondence.surface import Surface
from osteoshape.shapes.correspondence.topology import dots, unit
from osteoshape.shapes.procrustes import best_rotations

_ROLLS = 12
_FIXED_POINTS = 2000
# For each round: the starts that survive, the points that they move, and the iterations.
_ROUNDS = ((48, 100, 4), (8, 250, 8))
_MOST_POSES = 3
_RIVAL_COST = 1.3
_RIVAL_COSINE = 0.87
# Opposite normals count as much as a distance of twice this share of the size.
NORMAL_WEIGHT = 0.03


def find_poses(template: Surface, specimen: Surface) -> list[Floats]:
    """The 4×4 similarity that best lays the template on the specimen, and its close rivals."""
    if specimen.cuts and (not template.cuts or specimen.area < template.area):
        return [np.linalg.inv(pose) for pose in _lay_on(specimen, template)]
    return _lay_on(template, specimen)


def _lay_on(moving: Surface, fixed: Surface) -> list[Floats]:
    """All of `moving` must have its counterpart in `fixed`."""
    scale = 1.0 if moving.cuts else _radius(fixed) / _radius(moving)
    rotations, shifts = _starts(moving, fixed, scale)
    weight = NORMAL_WEIGHT * fixed.size
    features = np.hstack([fixed.points, weight * fixed.normals])[:_FIXED_POINTS]
    tree = KDTree(features)
    costs = np.zeros(len(rotations))
    for survivors, count, iterations in _ROUNDS:
        best = np.argsort(costs, kind="stable")[:survivors]
        rotations, shifts = rotations[best], shifts[best]
        points, normals = scale * moving.points[:count], weight * moving.normals[:count]
        middle = points.mean(axis=0)
        for _ in range(iterations):
            moved = np.concatenate([points @ rotations + shifts[:, None], normals @ rotations], 2)
            distances, nearest = tree.query(moved, eps=0.5)
            matches = features[nearest]
            rotations = best_rotations(
                (points - middle).T @ matches[..., :3] + normals.T @ matches[..., 3:]
            )
            shifts = matches[..., :3].mean(axis=1) - middle @ rotations
            costs = np.mean(distances**2, axis=1)
    return [make_pose(scale * rotations[i].T, shifts[i]) for i in _rivals(rotations, costs)]


def _rivals(rotations: Floats, costs: Floats) -> list[int]:
    kept: list[int] = []
    for index in np.argsort(costs, kind="stable"):
        cosines = (np.sum(rotations[kept] * rotations[index], axis=(1, 2)) - 1) / 2
        if costs[index] <= _RIVAL_COST * costs.min() and (cosines < _RIVAL_COSINE).all():
            kept.append(int(index))
    return kept[:_MOST_POSES]


def _starts(moving: Surface, fixed: Surface, scale: float) -> tuple[Floats, Floats]:
    """Rotations of row vectors, and shifts, that bring axis to axis and uncut end to end."""
    least, middle, most = np.linalg.eigvalsh(np.cov(moving.points.T))
    is_long = bool(moving.cuts) or most * least > middle**2
    axis = _axes(moving, is_long)[0]
    length = np.ptp(moving.points @ axis) if moving.cuts else np.inf
    rotations, shifts = [], []
    for target, roll in product(_axes(fixed, is_long), np.arange(_ROLLS) * 2 * np.pi / _ROLLS):
        turn = Rotation.from_rotvec(roll * target) * Rotation.align_vectors(target, axis)[0]
        heights = fixed.points[:_FIXED_POINTS] @ target
        anchor = fixed.points[:_FIXED_POINTS][heights > heights.max() - length].mean(axis=0)
        rotations.append(turn.as_matrix().T)
        shifts.append(anchor - scale * moving.points[:_FIXED_POINTS].mean(axis=0) @ rotations[-1])
    return np.array(rotations), np.array(shifts)


def _axes(surface: Surface, is_long: bool) -> list[Floats]:
    """From the cut to the other end; or both ways along the longest or the shortest axis."""
    if surface.cuts:
        return [unit(surface.points.mean(axis=0) - surface.cuts[0].centre)]
    axis = np.linalg.eigh(np.cov(surface.points.T))[1][:, 2 if is_long else 0]
    return [axis, -axis]


def _radius(surface: Surface) -> float:
    offsets = surface.points - surface.points.mean(axis=0)
    return float(np.sqrt(dots(offsets, offsets).mean()))
