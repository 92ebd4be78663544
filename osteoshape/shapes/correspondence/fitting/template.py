"""The mesh that is laid over every specimen, and the ways in which it may deform."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial.distance import cdist

from osteoshape.arrays import Floats
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.simplify import area_vectors, surface_area
from osteoshape.shapes.correspondence.surfaces import topology
from osteoshape.shapes.correspondence.surfaces.sampling import sample_surface
from osteoshape.shapes.procrustes import longest_axes

_MODES = 60
_CENTRES = 300
# The Gaussian process's kernels: each one's width and standard deviation, as shares of the size.
_KERNELS = ((0.8, 0.04), (0.25, 0.015), (0.1, 0.008))
_STIFFNESSES = (100, 10, 1, 0.1)
# Without these, SuperLU pivots and is many times slower.
_SYMMETRIC = {
    "permc_spec": "MMD_AT_PLUS_A",
    "diag_pivot_thresh": 0,
    "options": {"SymmetricMode": True},
}
_USUAL_VERTICES = 5000
_SHARPEST_COSINE = -0.1
_MOST_REPAIRS = 200


class Template:
    """
    Attributes:
        surface: Samples of the mesh, for finding poses.
        axes: Its principal axes as right-handed columns, the longest first.
        near_rim: Which vertices lie on or by an open edge, past which a specimen may go on.
        modes: (m, k), smooth fields whose coefficients along x, y and z have unit variance.
        smoothers: Solvers of (I + stiffness·LᵀL), from stiff to supple.
    """

    def __init__(self, mesh: Mesh) -> None:
        count, self.faces = len(mesh.vertices), mesh.faces
        links = topology.adjacency(topology.directed_edges(mesh.faces), count)
        self._average = sparse.diags_array(1 / links.sum(axis=1)) @ links
        self._pairs = topology.adjacent_faces(mesh.faces)
        corners = mesh.faces.ravel(), np.arange(mesh.faces.size) // 3
        self._incidence = sparse.csr_array((np.ones(mesh.faces.size), corners))
        self.vertices = self.unfolded(mesh.vertices)
        self.size = float(np.sqrt(surface_area(mesh)))
        self.surface = sample_surface(mesh, facets=True)
        self.axes = longest_axes(self.vertices)
        rim = np.isin(np.arange(count), topology.open_edges(mesh.faces))
        self.near_rim = rim | (links @ rim > 0)
        self.order = np.random.default_rng(0).permutation(count)
        self.modes = self._smooth_fields()
        identity = sparse.eye_array(count)
        laplacian = identity - self._average
        bending = laplacian.T @ laplacian * (count / _USUAL_VERTICES) ** 2
        self.smoothers = [
            splu((identity + each * bending).tocsc(), **_SYMMETRIC).solve for each in _STIFFNESSES
        ]

    def normals(self, vertices: Floats) -> Floats:
        return topology.unit(self._incidence @ area_vectors(Mesh(vertices, self.faces)))

    def unfolded(self, vertices: Floats) -> Floats:
        """Relax the vertices around triangles that double back on a neighbour, until none does."""
        vertices = vertices.copy()
        for repair in range(_MOST_REPAIRS):
            normals = topology.unit(area_vectors(Mesh(vertices, self.faces)))
            folds = self._pairs[topology.dots(*normals[self._pairs.T]) < _SHARPEST_COSINE]
            if not folds.size:
                break
            loose = np.isin(np.arange(len(vertices)), self.faces[folds])
            for _ in range(repair // 10):
                loose |= self._average @ loose > 0
            vertices[loose] = (vertices + self._average @ vertices)[loose] / 2
        return vertices

    def _smooth_fields(self) -> Floats:
        """The leading eigenfunctions of the Gaussian process, by Nyström's method."""
        centres = self.order[:_CENTRES]
        squares = cdist(self.vertices, self.vertices[centres], "sqeuclidean") / self.size**2
        kernel = sum(spread**2 * np.exp(-squares / width**2) for width, spread in _KERNELS)
        values, vectors = np.linalg.eigh(np.asarray(kernel)[centres])
        return np.asarray(self.size * kernel @ (vectors[:, -_MODES:] / np.sqrt(values[-_MODES:])))
