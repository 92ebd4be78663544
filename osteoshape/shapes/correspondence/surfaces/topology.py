"""How a mesh's triangles hang together."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from osteoshape.arrays import Bools, Floats, Ints
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.simplify import area_vectors


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30))


def dots(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i->...", first, second))


def vertex_areas(mesh: Mesh) -> Floats:
    """A third of the triangles around each vertex."""
    thirds = np.linalg.norm(area_vectors(mesh), axis=1) / 3
    return np.bincount(mesh.faces.ravel(), np.repeat(thirds, 3), len(mesh.vertices)).astype(float)


def directed_edges(faces: Ints) -> Ints:
    """(3f, 2); rows 3i to 3i + 2 run around triangle i."""
    return np.stack([faces.ravel(), np.roll(faces, -1, axis=1).ravel()], axis=1)


def _edge_keys(faces: Ints) -> Ints:
    starts, ends = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    return np.asarray(np.minimum(starts, ends) * (faces.max() + 1) + np.maximum(starts, ends))


def open_edges(faces: Ints) -> Ints:
    """The directed edges that only one triangle has."""
    keys = _edge_keys(faces)
    distinct, counts = np.unique(keys, return_counts=True)
    rows, corners = np.divmod(np.flatnonzero(np.isin(keys, distinct[counts == 1])), 3)
    return np.column_stack([faces[rows, corners], faces[rows, (corners + 1) % 3]])


def adjacent_faces(faces: Ints) -> Ints:
    """The pairs (e, 2) of triangles that share an edge."""
    keys = _edge_keys(faces)
    order = np.argsort(keys, kind="stable")
    shared = np.flatnonzero(np.diff(keys[order]) == 0)
    return np.stack([order[shared], order[shared + 1]], axis=1) // 3


def adjacency(edges: Ints, count: int) -> sparse.csr_array:
    links = sparse.coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(count, count))
    return sparse.csr_array((links + links.T) > 0, dtype=float)


def pieces(edges: Ints, count: int) -> Ints:
    """For each of `count` vertices, the number of its connected piece."""
    links = sparse.coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1])


def largest_piece(mesh: Mesh, among: Bools | None = None) -> tuple[Ints, Ints]:
    """The vertices' indices and the renumbered faces of the largest piece `among` vertices."""
    faces = mesh.faces if among is None else mesh.faces[among[mesh.faces].all(axis=1)]
    piece = pieces(faces[:, [0, 1, 1, 2]].reshape(-1, 2), len(mesh.vertices))[faces[:, 0]]
    if np.ptp(piece):
        areas = np.linalg.norm(area_vectors(Mesh(mesh.vertices, faces)), axis=1)
        faces = faces[piece == np.bincount(piece, areas).argmax()]
    used = np.bincount(faces.ravel()) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1)[faces]
