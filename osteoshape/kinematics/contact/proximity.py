"""Signed distances to a surface, quick enough for every frame of a long trial."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from osteoshape.arrays import Floats
from osteoshape.geometry.mesh import Mesh

REACH_MM = 20.0
_LONGEST_EDGE_MM = 1.5


class Sheet(Mesh):
    """An open surface whose triangles are known to face outwards."""


@dataclass(frozen=True, eq=False)
class Facets:
    """A surface as small discs: their centres and outward normals (n, 3), and radii (n,)."""

    centres: Floats
    normals: Floats
    radii: Floats


def facets_within(mesh: Mesh, low: Floats, high: Floats) -> Facets:
    """The part of a surface that reaches into the box from `low` to `high`."""
    # By corner, axis and triangle, since NumPy is slow along a short last axis.
    triangles = mesh.vertices.T.take(mesh.faces.T, axis=1).swapaxes(0, 1)
    a, b, c = triangles - mesh.centre[:, None]
    faces_out = isinstance(mesh, Sheet) or (a * np.cross(b, c, axis=0)).sum() >= 0
    outwards = 1 if faces_out else -1
    pieces = [triangles[..., :0]]
    while triangles.size:
        inside = (triangles.max(axis=0) >= low[:, None]) & (triangles.min(axis=0) <= high[:, None])
        triangles = triangles.compress(inside.all(axis=0), axis=2)
        edges = np.linalg.norm(triangles - np.roll(triangles, -1, axis=0), axis=1)
        large = edges.max(axis=0) > _LONGEST_EDGE_MM
        pieces.append(triangles.compress(~large, axis=2))
        triangles = _halved(triangles.compress(large, axis=2), edges[:, large])
    a, b, c = np.concatenate(pieces, axis=2).swapaxes(1, 2)
    normals = outwards * np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1) / 2
    kept = areas > 1e-9
    normals = normals[kept] / (2 * areas[kept, None])
    return Facets((a + b + c)[kept] / 3, normals, np.sqrt(areas[kept] / np.pi))


def _halved(triangles: Floats, edges: Floats) -> Floats:
    """Each triangle, split at the middle of its longest edge."""
    order = (edges.argmax(axis=0) + np.arange(3)[:, None]) % 3
    a, b, c = np.take_along_axis(triangles, order[:, None], axis=0)
    middle = (a + b) / 2
    return np.concatenate([[a, middle, c], [middle, b, c]], axis=2)


class Proximity:
    """Distances to `mesh` from points in the box from `low` to `high`."""

    def __init__(self, mesh: Mesh, low: Floats, high: Floats) -> None:
        self._facets = facets_within(mesh, low - REACH_MM, high + REACH_MM)
        self._tree = KDTree(self._facets.centres, 32, compact_nodes=False, balanced_tree=False)

    def distances(self, points: Floats) -> Floats:
        """In mm, for points (..., 3): negative inside, and infinite beyond `REACH_MM`."""
        distances, nearest = self._tree.query(points, distance_upper_bound=REACH_MM)
        near = np.isfinite(distances)
        nearest = nearest[near]
        offsets = points[near] - self._facets.centres[nearest]
        above = (offsets * self._facets.normals[nearest]).sum(axis=1)
        along = np.sqrt(np.maximum(distances[near] ** 2 - above**2, 0))
        # Twice the radius reaches a triangle's corners, so that the discs leave no holes.
        beside = np.maximum(along - 2 * self._facets.radii[nearest], 0)
        # Past a sharp edge, a point can be under a facet's plane and yet outside.
        distances[near] = np.where(above < -beside, -1, 1) * np.hypot(above, beside)
        return np.asarray(distances)
