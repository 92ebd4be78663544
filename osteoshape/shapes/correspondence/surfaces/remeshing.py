"""Even triangles on one specimen, from which the template starts."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from vtkmodules.vtkFiltersCore import vtkQuadricDecimation
from vtkmodules.vtkFiltersModeling import vtkAdaptiveSubdivisionFilter

from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.polydata import from_polydata, run_filter, to_polydata
from osteoshape.geometry.simplify import simplify, surface_area
from osteoshape.shapes.correspondence.surfaces.sampling import SampledSurface
from osteoshape.shapes.correspondence.surfaces.topology import directed_edges, largest_piece

_FINE_TRIANGLES = 12  # For each vertex of the result.
_THIN_ABOVE = 4


def remesh(shell: Mesh, surface: SampledSurface, vertices: int) -> Mesh:
    """Evenly sized triangles on a specimen, open at its cuts."""
    triangles = _FINE_TRIANGLES * vertices
    if len(shell.faces) > _THIN_ABOVE * triangles:
        shell = _thinned(shell, triangles)
    divide = vtkAdaptiveSubdivisionFilter()
    divide.SetMaximumEdgeLength(surface.size / np.sqrt(vertices))
    divide.SetMaximumTriangleArea(surface.area)
    fine = from_polydata(run_filter(divide, to_polydata(simplify(shell, triangles))))
    collapse = vtkQuadricDecimation()
    collapse.SetTargetReduction(1 - 2 * vertices / len(fine.faces))
    collapse.RegularizeOn()
    collapse.SetRegularization(0.2)
    even = from_polydata(run_filter(collapse, to_polydata(fine)))
    kept, faces = largest_piece(even, surface.reaches(even.vertices))
    return Mesh(even.vertices[kept], faces)


def _thinned(mesh: Mesh, triangles: int) -> Mesh:
    """Merge each vertex into the nearest along the surface of a few, one to a cell of a grid.

    Merging whole cells, as `simplify` does, leaves flaps that no deformation can unfold.
    """
    places = (mesh.vertices - mesh.vertices.min(axis=0)) / np.sqrt(
        3 * surface_area(mesh) / triangles
    )
    cells = places.astype(int)
    central = np.argsort(np.linalg.norm(places - cells - 0.5, axis=1))
    numbers = np.ravel_multi_index(cells.T, cells.max(axis=0) + 1)
    seeds = central[np.unique(numbers[central], return_index=True)[1]]
    starts, ends = directed_edges(mesh.faces).T.astype(np.int32)
    lengths = np.linalg.norm(places.take(starts, axis=0) - places.take(ends, axis=0), axis=1)
    graph = csr_array((lengths, (starts, ends)), shape=(len(places),) * 2)
    faces = dijkstra(graph, False, seeds, True, min_only=True)[2][mesh.faces]
    distinct = (faces != np.roll(faces, 1, axis=1)).all(axis=1)
    kept, faces = largest_piece(Mesh(mesh.vertices, faces[distinct]))
    return Mesh(mesh.vertices[kept], faces)
