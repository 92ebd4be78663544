"""Spheres, planes and robust weights, for points spread evenly over a surface."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from osteoshape.arrays import Floats
from osteoshape.geometry.mesh import Mesh, once_per_mesh
from osteoshape.geometry.simplify import area_vectors, tidy

_TRIED = 600
_ROUNDNESS = 0.25  # Of the radius. With less, a socket that is not round has several best spheres.

# A knee's bone is tried as an implant first, and both tries need it tidy.
kept_tidy = once_per_mesh(tidy)


def sphere_weights(points: Floats, normals: Floats, centre: Floats, radius: float) -> Floats:
    """From 0 to 1, how well each point lies on a sphere. A socket's radius is negative."""
    offsets = points - centre
    distances = np.linalg.norm(offsets, axis=1)
    facing = np.sign(radius) * (offsets * normals).sum(axis=1) / distances
    return np.asarray(ramp(facing, 0.6, 0.95) * bell(distances / abs(radius) - 1, _ROUNDNESS))


def refine_sphere(
    points: Floats, normals: Floats, centre: Floats, radius: float
) -> tuple[Floats, float]:
    """The nearby sphere that the most surface lies on, by reweighted least squares."""
    for _ in range(25):
        weights = sphere_weights(points, normals, centre, radius)
        offsets = points - centre
        terms = np.column_stack([2 * offsets, np.ones(len(points))])
        weighted = terms.T * weights
        step = np.linalg.lstsq(weighted @ terms, weighted @ (offsets**2).sum(axis=1))[0]
        if not (square := step[3] + step[:3] @ step[:3]) > 0:
            break
        centre, radius = centre + step[:3], float(np.copysign(np.sqrt(square), radius))
    return centre, radius


def ramp(values: Floats, zero: float, one: float) -> Floats:
    """Weights that change gradually, so that no result hangs on a single point."""
    return np.asarray(np.clip((values - zero) / (one - zero), 0, 1))


def bell(values: Floats, reach: float) -> Floats:
    """Tukey's biweight."""
    return np.asarray(np.maximum(1 - (values / reach) ** 2, 0) ** 2)


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def commonest_direction(normals: Floats, start: Floats, degrees: Sequence[float]) -> Floats:
    """The mode of the normals near `start`, by mean shift in cones of these half-angles."""
    for reach in degrees:
        weights = bell(np.linalg.norm(normals - start, axis=1), np.radians(reach))
        start = unit(weights @ normals) if weights.any() else start
    return start


def flats(normals: Floats, degrees: float) -> tuple[Floats, Floats]:
    """Some of the normals, and for each the share of all that lie within `degrees` of it."""
    tried = normals[:_TRIED]
    counts = KDTree(normals).query_ball_point(tried, np.radians(degrees), return_length=True)
    return tried, counts / len(normals)


def largest_piece(mesh: Mesh) -> Mesh:
    """Tidied, and without the ossicles, specks and cavities that a segmentation leaves."""
    mesh = tidy(mesh)
    links = mesh.faces[:, :2].ravel(), mesh.faces[:, 1:].ravel()
    graph = coo_array((np.ones(len(links[0]), bool), links), shape=(len(mesh.vertices),) * 2)
    pieces = connected_components(graph, directed=False)[1][mesh.faces[:, 0]]
    areas = np.bincount(pieces, np.linalg.norm(area_vectors(mesh), axis=1))
    return Mesh(mesh.vertices, mesh.faces[pieces == areas.argmax()])


def open_edges(mesh: Mesh) -> Floats:
    """(n, 2, 3): the edges of a tidy mesh that only one triangle has."""
    edges = np.stack([mesh.faces, np.roll(mesh.faces, -1, axis=1)], axis=2).reshape(-1, 2)
    count = len(mesh.vertices)
    return np.asarray(mesh.vertices[edges[~np.isin(edges @ (count, 1), edges @ (1, count))]])
