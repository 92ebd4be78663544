"""Landmarks that were placed on a few corresponding surfaces, carried to all of them."""

import numpy as np
from scipy.spatial import KDTree

from osteoshape.arrays import Floats, Ints
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import transform_points
from osteoshape.geometry.simplify import surface_area, vertex_normals
from osteoshape.shapes.correspondence.surfaces.topology import dots, open_edges, unit, vertex_areas
from osteoshape.shapes.procrustes import generalised_procrustes, similarity_onto

# As shares of the root of the area.
_ANCHOR, _CONTEXT, _ON_SURFACE, _FARTHEST = 0.015, 0.04, 0.008, 0.15
_LEAST_TO_LEARN = 4


def onto_surface(mesh: Mesh, points: Floats) -> Floats:
    """Points (p, 3) moved along the normal onto the smooth surface through the nearest vertices."""
    distances, nearest = KDTree(mesh.vertices).query(points, 3)
    weights = 1 / (distances + 0.03 * distances[:, -1:] + 1e-12) ** 2
    weights /= weights.sum(axis=1, keepdims=True)
    normals = vertex_normals(mesh)[nearest]
    normal = unit(np.einsum("pk,pkd->pd", weights, normals))
    heights = dots(points[:, None] - mesh.vertices[nearest], (normals + normal[:, None]) / 2)
    return points - dots(weights, heights)[:, None] * normal


def heights_above(mesh: Mesh, points: Floats) -> Floats:
    """As shares of the root of the area; infinite far away, or past an open end."""
    size = np.sqrt(surface_area(mesh))
    distances, nearest = KDTree(mesh.vertices).query(points)
    spacing = size / np.sqrt(len(mesh.vertices))
    past = np.isin(nearest, open_edges(mesh.faces)) & (distances > spacing)
    heights = np.linalg.norm(onto_surface(mesh, points) - points, axis=1)
    heights = np.maximum(heights, distances - 2 * spacing) / size
    return np.where(past | (distances > _FARTHEST * size), np.inf, heights)


def transfer_landmarks(surfaces: Floats, faces: Ints, examples: Floats, placed: Floats) -> Floats:
    """The landmarks (n, p, 3) of `surfaces` (n, m, 3), from those `placed` (e, p, 3) on `examples`.

    A landmark that is NaN on every example, or lies off all of them, stays NaN.
    """
    mean = generalised_procrustes(examples, False).mean(axis=0)
    poses = [similarity_onto(each, mean, True) for each in (*examples, *surfaces)]
    shapes = np.array(list(map(transform_points, poses, (*examples, *surfaces))))
    placed = np.array(list(map(transform_points, poses, placed)))
    heights = np.full(placed.shape[:2], np.inf)
    for shape, points, row in zip(shapes, placed, heights, strict=False):
        known = np.isfinite(points).all(axis=1)
        row[known] = heights_above(Mesh(shape, faces), points[known])
    carried = np.full((len(surfaces), *placed.shape[1:]), np.nan)
    lies_on, areas = np.zeros(placed.shape[1], bool), vertex_areas(Mesh(mean, faces))
    for index in np.flatnonzero(np.isfinite(heights).any(axis=0)):
        used = np.flatnonzero(np.isfinite(heights[:, index]))
        carried[:, index] = _predicted(mean, areas, shapes, used, placed[used, index])[
            len(examples) :
        ]
        lies_on[index] = np.median(heights[used, index]) < _ON_SURFACE
    for points, shape, pose in zip(
        carried, shapes[len(examples) :], poses[len(examples) :], strict=True
    ):
        points[lies_on] = onto_surface(Mesh(shape, faces), points[lies_on])
        points[:] = transform_points(np.linalg.inv(pose), points)
    return carried


def _predicted(mean: Floats, areas: Floats, shapes: Floats, used: Ints, placed: Floats) -> Floats:
    """One landmark on all `shapes`. It follows the vertices around it.

    People place it by the relief, which correspondence follows only roughly. So with several
    examples, a ridge regression on the shape around it learns the rest.
    """
    nearest = np.linalg.norm(shapes[used] - placed[:, None], axis=2).argmin(axis=1)
    squares = np.sum((mean - mean[nearest].mean(axis=0)) ** 2, axis=1) / areas.sum()
    close, wide = (
        np.exp((squares.min() - squares) / 2 / s**2) * areas for s in (_ANCHOR, _CONTEXT)
    )
    anchors = close @ shapes / close.sum()
    offsets = placed - anchors[used]
    predicted: Floats = anchors + offsets.mean(axis=0)
    if len(used) < _LEAST_TO_LEARN:
        return predicted
    near = wide > 0.02 * wide.max()
    relief = ((shapes[:, near] - anchors[:, None]) * np.sqrt(wide[near, None])).reshape(
        len(shapes), -1
    )
    relief -= relief[used].mean(axis=0)
    kernel = relief @ relief[used].T
    ridge = (np.trace(kernel[used]) / len(used) + 1e-12) * np.eye(len(used))
    predicted += kernel @ np.linalg.solve(kernel[used] + ridge, offsets - offsets.mean(axis=0))
    return predicted
