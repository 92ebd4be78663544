"""A specimen's pose from no guess: many starts, refined together by iterative closest points."""

from itertools import product

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import make_pose
from osteoshape.shapes.correspondence.surfaces.sampling import SampledSurface
from osteoshape.shapes.correspondence.surfaces.topology import dots, unit
from osteoshape.shapes.procrustes import best_rotations

_ROLLS = 12
_FIXED_POINTS = 2000
# For each round, the points that the starts move, and the iterations.
_ROUNDS = ((100, 4), (250, 8))
# The starts that survive the first round, the most poses returned, and how much more than the best
# they may cost. A rigid fit says little about a compact bone, so it keeps more.
_LONG_SEARCH, _COMPACT_SEARCH = (8, 3, 1.3), (24, 8, 2.5)
_COMPACT_BELOW = 4  # The ratio of the two largest variances.
_DISTINCT_COSINE = 0.87
# Opposite normals count as much as a distance of twice this share of the size.
NORMAL_WEIGHT = 0.03


def find_poses(template: SampledSurface, specimen: SampledSurface, same_pose: bool) -> list[Floats]:
    """The 4×4 similarity that best lays the template on the specimen, and near alternatives."""
    if specimen.cuts and (not template.cuts or specimen.area < template.area):
        return [np.linalg.inv(pose) for pose in _lay_on(specimen, template, same_pose)]
    return _lay_on(template, specimen, same_pose)


def _lay_on(moving: SampledSurface, fixed: SampledSurface, same_pose: bool) -> list[Floats]:
    """All of `moving` must have its counterpart in `fixed`."""
    scale = 1.0 if moving.cuts else _radius(fixed) / _radius(moving)
    rotations, translations = _starts(moving, fixed, scale, same_pose)
    _, middle, most = np.linalg.eigvalsh(np.cov(moving.points.T))
    survivors, poses, cost = _COMPACT_SEARCH if most < _COMPACT_BELOW * middle else _LONG_SEARCH
    weight = NORMAL_WEIGHT * fixed.size
    features = np.hstack([fixed.points, weight * fixed.normals])[:_FIXED_POINTS]
    tree = KDTree(features)
    for count, iterations in _ROUNDS:
        points, normals = scale * moving.points[:count], weight * moving.normals[:count]
        centre = points.mean(axis=0)
        for _ in range(iterations):
            moved = np.concatenate(
                [points @ rotations + translations[:, None], normals @ rotations], 2
            )
            distances, nearest = tree.query(moved, eps=0.5)
            matches = features[nearest]
            rotations = best_rotations(
                (points - centre).T @ matches[..., :3] + normals.T @ matches[..., 3:]
            )
            translations = matches[..., :3].mean(axis=1) - centre @ rotations
            costs = np.mean(distances**2, axis=1)
        best = np.argsort(costs, kind="stable")[:survivors]
        rotations, translations, costs = rotations[best], translations[best], costs[best]
    alternatives = _distinct(rotations[costs <= cost * costs[0]])[:poses]
    return [make_pose(scale * rotations[index].T, translations[index]) for index in alternatives]


def _distinct(rotations: Floats) -> list[int]:
    kept: list[int] = []
    for index, rotation in enumerate(rotations):
        if ((np.sum(rotations[kept] * rotation, axis=(1, 2)) - 1) / 2 < _DISTINCT_COSINE).all():
            kept.append(index)
    return kept


def _starts(
    moving: SampledSurface, fixed: SampledSurface, scale: float, same_pose: bool
) -> tuple[Floats, Floats]:
    """Rotations of row vectors, and translations, that bring axis to axis and uncut end to end."""
    least, middle, most = np.linalg.eigvalsh(np.cov(moving.points.T))
    is_long = bool(moving.cuts) or most * least > middle**2
    axis = _axes(moving, is_long)[0]
    length = np.ptp(moving.points @ axis) if moving.cuts else np.inf
    rotations, translations = [], []
    rolls = np.arange(_ROLLS) * 2 * np.pi / _ROLLS
    for target, roll in [(axis, 0.0)] if same_pose else product(_axes(fixed, is_long), rolls):
        rotation = Rotation.from_rotvec(roll * target) * Rotation.align_vectors(target, axis)[0]
        heights = fixed.points[:_FIXED_POINTS] @ target
        anchor = fixed.points[:_FIXED_POINTS][heights > heights.max() - length].mean(axis=0)
        rotations.append(rotation.as_matrix().T)
        translations.append(
            anchor - scale * moving.points[:_FIXED_POINTS].mean(axis=0) @ rotations[-1]
        )
    return np.array(rotations), np.array(translations)


def _axes(surface: SampledSurface, is_long: bool) -> list[Floats]:
    """From the cut to the other end; or both ways along the longest or the shortest axis."""
    if surface.cuts:
        return [unit(surface.points.mean(axis=0) - surface.cuts[0].centre)]
    axis = np.linalg.eigh(np.cov(surface.points.T))[1][:, 2 if is_long else 0]
    return [axis, -axis]


def _radius(surface: SampledSurface) -> float:
    offsets = surface.points - surface.points.mean(axis=0)
    return float(np.sqrt(dots(offsets, offsets).mean()))
