"""Laying the template on a specimen: smoothly at first, and then vertex by vertex."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import transform_points
from osteoshape.shapes.correspondence.fitting.icp import NORMAL_WEIGHT, find_poses
from osteoshape.shapes.correspondence.fitting.sides import DECISIVE
from osteoshape.shapes.correspondence.fitting.template import Template
from osteoshape.shapes.correspondence.surfaces.sampling import SampledSurface
from osteoshape.shapes.correspondence.surfaces.topology import dots

_MATCHES = 700
_CANDIDATES = 3000
# The noise that each round assumes of a match, as a share of the size.
_NOISES = (0.1, 0.1, 0.06, 0.04, 0.03, 0.02, 0.015, 0.015)
_SIMILARITY_SPREAD = 0.3
_LEAST_FACING = 0.3
# How far apart two fits are that differ in pose, as a share of the size.
_OTHER_POSE = 0.08


@dataclass(frozen=True, eq=False)
class CoarseFit:
    """
    Attributes:
        vertices: The template's, smoothly deformed onto the specimen.
        strain: The root mean square distance left, with the deformation's own cost added in, as
            a share of the size. It reveals the wrong side of the body, or the wrong bone.
        ambiguous: Whether the template fits about as well in quite another pose.
    """

    vertices: Floats
    strain: float
    ambiguous: bool = False


def fit_coarse(template: Template, specimen: SampledSurface, same_pose: bool = False) -> CoarseFit:
    """With `same_pose`, the specimen's own pose stands unless another is clearly better."""

    def fit_from(poses: list[Floats]) -> list[CoarseFit]:
        return [_fit_from(pose, template, specimen) for pose in poses]

    fits = fit_from(find_poses(template.surface, specimen, same_pose=False))
    allowed = fit_from(find_poses(template.surface, specimen, True)) if same_pose else fits
    best = min(allowed, key=lambda fit: fit.strain)
    reached = specimen.reaches(best.vertices)
    gaps = [
        np.linalg.norm(fit.vertices - best.vertices, axis=1)[reached].sum()
        for fit in fits
        if fit.strain < np.exp(-DECISIVE if same_pose else DECISIVE) * best.strain
    ]
    return replace(
        best, ambiguous=any(gap > _OTHER_POSE * specimen.size * reached.sum() for gap in gaps)
    )


def _fit_from(pose: Floats, template: Template, specimen: SampledSurface) -> CoarseFit:
    """Gaussian process regression on point-to-plane distances, with matches made both ways."""
    scale = np.cbrt(np.linalg.det(pose))
    start = vertices = transform_points(pose, template.vertices)
    size = scale * template.size
    modes, free = scale * template.modes, similarity_fields(start, size)
    weight = NORMAL_WEIGHT * size
    theirs = np.hstack([specimen.points, weight * specimen.normals])[:_CANDIDATES]
    tree, some = KDTree(theirs), template.order[:_CANDIDATES]
    for noise in _NOISES:
        ours = np.hstack([vertices, weight * template.normals(vertices)])
        forward = some[specimen.reaches(vertices[some])][:_MATCHES]
        backward = some[KDTree(ours[some]).query(theirs[:_MATCHES], eps=0.5)[1]]
        inside = ~template.near_rim[backward]
        index = np.concatenate([forward, backward[inside]])
        matches = theirs[np.append(tree.query(ours[forward], eps=0.5)[1], np.flatnonzero(inside))]
        normals = (matches[:, 3:] + ours[index, 3:]) / (2 * weight)
        smooth = (modes[index, :, None] * normals[:, None]).reshape(len(index), -1)
        design = np.hstack([np.einsum("ikd,id->ik", free[index], normals), smooth])
        offsets = dots(matches[:, :3] - start[index], normals)
        ridge = (noise * size) ** 2 * np.eye(design.shape[1])
        solution = np.linalg.solve(design.T @ design + ridge, design.T @ offsets)
        vertices = start + solution[:7] @ free + modes @ solution[7:].reshape(-1, 3)
    residuals = (design @ solution - offsets) / size
    energy = residuals @ residuals + noise**2 * solution @ solution
    return CoarseFit(vertices, np.sqrt(energy / len(residuals)))


def similarity_fields(vertices: Floats, size: float) -> Floats:
    """(m, 7, 3): small translations, rotations and a change of scale."""
    arms = (vertices - vertices.mean(axis=0))[:, None]
    translations = np.broadcast_to(size * np.eye(3), (len(vertices), 3, 3))
    fields = np.concatenate([translations, np.cross(arms, np.eye(3)), arms], axis=1)
    return np.asarray(_SIMILARITY_SPREAD * fields)


def fit_fine(template: Template, specimen: SampledSurface, start: Floats) -> Floats:
    """Draw the vertices onto the surface while the bending penalty on their offsets eases."""
    vertices, tree = start, KDTree(specimen.points, balanced_tree=False, compact_nodes=False)
    for smoother in template.smoothers:
        for _ in range(3):
            pulled = vertices + _point_to_plane_offsets(template, specimen, tree, vertices)
            vertices = start + smoother(pulled - start)
    return template.unfolded(vertices)


def _point_to_plane_offsets(
    template: Template, specimen: SampledSurface, tree: KDTree, vertices: Floats
) -> Floats:
    """Each vertex's mean offset to the tangent planes of its matches, made both ways."""
    count, normals = len(vertices), template.normals(vertices)
    forward = np.flatnonzero(specimen.reaches(vertices))
    backward = KDTree(vertices, balanced_tree=False).query(specimen.points[:count], eps=0.2)[1]
    inside = np.flatnonzero(~template.near_rim[backward])
    ours = np.concatenate([forward, backward[inside]])
    theirs = np.concatenate([tree.query(vertices[forward], eps=0.2)[1], inside])
    facing = dots(normals[ours], specimen.normals[theirs])
    between = (normals[ours] + specimen.normals[theirs]) / 2
    heights = dots(specimen.points[theirs] - vertices[ours], between)
    weights = facing > _LEAST_FACING
    totals = np.maximum(np.bincount(ours, weights, count), 1)
    return np.asarray(normals * (np.bincount(ours, weights * heights, count) / totals)[:, None])
