"""Clean, outward-facing meshes with a chosen number of triangles."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from vtkmodules.vtkFiltersCore import (
    vtkPolyDataNormals,
    vtkQuadricClustering,
    vtkQuadricDecimation,
    vtkStaticCleanPolyData,
)

from osteoshape.arrays import Floats
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.polydata import from_polydata, run_filter, to_polydata

# Edge collapse is exact but slow, so a mesh this many times too fine is first thinned on a grid.
_THIN_ABOVE = 5
_FACES_IN_CACHE = 8192


def area_vectors(mesh: Mesh) -> Floats:
    """Each triangle's normal times its area, (m, 3)."""
    vectors = np.empty(mesh.faces.shape)
    for start in range(0, len(vectors), _FACES_IN_CACHE):
        part = slice(start, start + _FACES_IN_CACHE)
        a, b, c = mesh.vertices.take(mesh.faces[part].T, axis=0)
        vectors[part] = np.cross(b - a, c - a) / 2
    return vectors


def vertex_normals(mesh: Mesh) -> Floats:
    sums = np.zeros_like(mesh.vertices)
    np.add.at(sums, mesh.faces, area_vectors(mesh)[:, None])
    normals: Floats = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-30)
    return normals


def sample_points(mesh: Mesh, count: int) -> tuple[Floats, Floats]:
    """Points (count, 3) spread evenly by area, in a fixed random order, and their unit normals."""
    random, vectors = np.random.default_rng(0), area_vectors(mesh)
    areas = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    shares = (np.arange(count) + 0.5) / count
    faces = np.searchsorted(np.cumsum(areas), shares * areas.sum())[random.permutation(count)]
    corners = mesh.vertices.take(mesh.faces.take(faces, axis=0), axis=0)
    points = np.einsum("ij,ijk->ik", random.dirichlet(np.ones(3), count), corners)
    return points, vectors.take(faces, axis=0) / areas[faces, None]


def surface_area(mesh: Mesh) -> float:
    vectors = area_vectors(mesh)
    return float(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).sum())


def tidy(mesh: Mesh) -> Mesh:
    """Weld equal vertices and orient every piece's triangles outwards."""
    welded = from_polydata(run_filter(vtkStaticCleanPolyData(), to_polydata(mesh)))
    if not _is_consistent(welded):
        orient = vtkPolyDataNormals()
        orient.SplittingOff()
        orient.ComputePointNormalsOff()
        orient.ComputeCellNormalsOn()
        welded = from_polydata(run_filter(orient, to_polydata(welded)))
    return turn_outwards(welded)


def simplify(mesh: Mesh, triangles: int) -> Mesh:
    """A tidy mesh reduced to about `triangles`, keeping its sharp edges."""
    if len(mesh.faces) > _THIN_ABOVE * triangles:
        mesh = _thin(mesh, 3 * triangles)
    if len(mesh.faces) <= triangles:
        return mesh
    collapse = vtkQuadricDecimation()
    collapse.SetTargetReduction(1 - triangles / len(mesh.faces))
    return from_polydata(run_filter(collapse, to_polydata(mesh)))


def grid_divisions(mesh: Mesh, triangles: int) -> list[int]:
    """The cells along each axis of a grid that thins a mesh to about `triangles`."""
    # A surface crosses about 1.5 cells for each cell's face of area, with two triangles a cell.
    cell = np.sqrt(3 * surface_area(mesh) / triangles)
    return [int(side / cell) + 2 for side in mesh.sides]


def _thin(mesh: Mesh, triangles: int) -> Mesh:
    cluster = vtkQuadricClustering()
    cluster.AutoAdjustNumberOfDivisionsOff()
    cluster.SetNumberOfDivisions(*grid_divisions(mesh, triangles))
    return from_polydata(run_filter(cluster, to_polydata(mesh)))


def _is_consistent(mesh: Mesh) -> bool:
    """Whether no two triangles run along an edge in the same direction."""
    directed = np.sort((mesh.faces * len(mesh.vertices) + np.roll(mesh.faces, -1, axis=1)).ravel())
    return bool((directed[1:] != directed[:-1]).all())


def turn_outwards(mesh: Mesh) -> Mesh:
    """Flip the pieces that are inside out, keeping the vertices."""
    count = len(mesh.vertices)
    links = mesh.faces[:, :2].ravel(), mesh.faces[:, 1:].ravel()
    graph = coo_array((np.ones(len(links[0]), bool), links), shape=(count, count))
    piece = connected_components(graph, directed=False)[1][mesh.faces[:, 0]]
    corners = mesh.vertices.take(mesh.faces[:, 0], axis=0)
    sizes = np.maximum(np.bincount(piece), 1)
    # Volumes are taken about each piece's own middle, so an open piece gets the right sign too.
    middles = np.stack([np.bincount(piece, axis) / sizes for axis in corners.T], axis=1)
    volumes = np.bincount(
        piece, np.einsum("ij,ij->i", corners - middles[piece], area_vectors(mesh))
    )
    # A piece that lies within the largest, and faces the other way, is a cavity in it.
    largest = np.abs(volumes).argmax()
    cavities = volumes * volumes[largest] < 0
    if cavities.any():
        hull = corners[piece == largest]
        outside = ((corners < hull.min(axis=0)) | (corners > hull.max(axis=0))).any(axis=1)
        cavities &= np.bincount(piece, outside) == 0
    inside_out = ((volumes < 0) != cavities)[piece]
    if not inside_out.any():
        return mesh
    return Mesh(mesh.vertices, np.where(inside_out[:, None], mesh.faces[:, ::-1], mesh.faces))
