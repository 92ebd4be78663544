"""Meshes with the same triangles, whose vertices correspond already."""

from collections.abc import Mapping

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.shapes.correspondence.surfaces.sampling import MIRROR
from osteoshape.shapes.ensemble import MOST_POINTS
from osteoshape.shapes.procrustes import best_rotations, centred


def same_faces(mesh: Mesh, other: Mesh) -> bool:
    """A mirrored mesh has them too, with their corners the other way round."""
    return mesh.vertices.shape == other.vertices.shape and (
        np.array_equal(mesh.faces, other.faces)
        or np.array_equal(np.sort(mesh.faces), np.sort(other.faces))
    )


def shared_vertices(meshes: Mapping[str, Mesh]) -> Floats | None:
    """(n, m, 3), or None as soon as one mesh has other triangles than the first."""
    each = iter(meshes.values())
    first = next(each)
    # Unwelded meshes number their corners alike whenever they have as many triangles.
    if 2 * np.count_nonzero(np.bincount(first.faces.ravel())) > first.faces.size:
        return None
    points = [first.vertices]
    for mesh in each:
        if not same_faces(mesh, first):
            return None
        points.append(mesh.vertices)
        if len(points) == 3:  # Two could be copies of one file.
            require_few_points(len(meshes), len(first.vertices))
    return np.array(points)


def require_few_points(specimens: int, vertices: int) -> None:
    if specimens * vertices > MOST_POINTS:
        raise InputError(
            f"{specimens:,} specimens of {vertices:,} vertices pass the limit of "
            f"{MOST_POINTS:,} points in all: use fewer of either"
        )


def mirror_evidence(points: Floats, reference: Floats) -> float:
    """The logarithm of a shape's Procrustes distance from `reference`, over its mirror image's."""
    shape, target = centred(points), centred(reference)
    product = shape.T @ target / (np.linalg.norm(shape) * np.linalg.norm(target))
    given, mirrored = (
        max(1 - np.sum(each * best_rotations(each)), 1e-12)
        for each in (product, product * MIRROR[:, None])
    )
    return float(np.log(given / mirrored) / 2)
