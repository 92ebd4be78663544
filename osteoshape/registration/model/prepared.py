"""A bone's mesh, prepared for finding its contours quickly."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from osteoshape.arrays import Bools, Floats, Ints
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh, once_per_mesh
from osteoshape.geometry.simplify import area_vectors, simplify, surface_area, tidy
from osteoshape.registration.model.symmetry import mirror_symmetry, spin_axis
from osteoshape.registration.trial import Bone

_SIZE_RANGE_MM = (3.0, 1500.0)
_FINE_TRIANGLES = (12_000, 60_000)
_FINE_TRIANGLE_MM2 = 1.5
_COARSE_SHARE = 8
_MOST_COARSE = 4000
_MOST_CUTS = 3
_CUT_MM2 = 30.0
_CUT_SHARE = 0.2  # Of the section just below. Terraces have up to 0.1, and cuts over 0.3.
_CUT_MARGIN_MM = 2.0


class EdgeMesh(NamedTuple):
    """
    Attributes:
        vertices: (n, 3).
        planes: (4, m), each triangle's unit normal and offset.
        ends: (e, 2), the vertices of each edge, in the order of its first triangle.
        sides: (e, 2), its two triangles; the same one twice on an open border.
        cut: (e,), whether it lies on a flat end, where a scan or a saw cut the bone.
    """

    vertices: Floats
    planes: Floats
    ends: Ints
    sides: Ints
    cut: Bools


@dataclass(frozen=True, eq=False)
class ContourModel:
    """`cuts` are the planes (k, 4) of its flat ends, facing outwards. `mesh` is the fine one."""

    coarse: EdgeMesh
    fine: EdgeMesh
    centre: Floats
    radius: float
    cuts: Floats
    mesh: Mesh

    @cached_property
    def spin_axis(self) -> Floats | None:
        return spin_axis(self.mesh.vertices, self.mesh.faces)

    @cached_property
    def symmetry(self) -> Floats | None:
        return mirror_symmetry(self.fine.vertices)


def mirrored(model: ContourModel) -> ContourModel:
    def mirror(surface: EdgeMesh) -> EdgeMesh:
        planes = surface.planes * np.array([[-1], [1], [1], [1]], np.float32)
        ends = np.ascontiguousarray(surface.ends[:, ::-1])
        return surface._replace(vertices=surface.vertices * (-1, 1, 1), planes=planes, ends=ends)

    mesh = model.mesh.mirrored()
    centre, cuts = model.centre * (-1, 1, 1), model.cuts * (-1, 1, 1, 1)
    return ContourModel(mirror(model.coarse), mirror(model.fine), centre, model.radius, cuts, mesh)


def prepare_model(bone: Bone) -> ContourModel:
    return _prepared(bone.mesh)


@once_per_mesh
def _prepared(given: Mesh) -> ContourModel:
    size = float(np.linalg.norm(given.sides))
    mesh = tidy(given)
    triangles = int(np.clip(surface_area(mesh) / _FINE_TRIANGLE_MM2, *_FINE_TRIANGLES))
    fine = simplify(mesh, triangles)
    coarse = simplify(fine, min(triangles // _COARSE_SHARE, _MOST_COARSE))
    cuts = _flat_ends(mesh)
    return ContourModel(
        _surface(coarse, cuts), _surface(fine, cuts), given.centre, size / 2, cuts, fine
    )


def deformable_model(bone: Bone) -> ContourModel:
    """A model on the very vertices of the bone's mesh, which must be tidy."""
    cuts = _flat_ends(bone.mesh)
    surface = _surface(bone.mesh, cuts)
    return ContourModel(
        surface,
        surface,
        bone.mesh.centre,
        float(np.linalg.norm(bone.mesh.sides)) / 2,
        cuts,
        bone.mesh,
    )


def deform(model: ContourModel, mesh: Mesh) -> ContourModel:
    """A `deformable_model` with its vertices moved to those of `mesh`."""
    surface = model.fine._replace(vertices=mesh.vertices, planes=_planes(mesh))
    return replace(model, coarse=surface, fine=surface, mesh=mesh)


def check_size(bone: Bone) -> None:
    size = float(np.linalg.norm(bone.mesh.sides))
    if not _SIZE_RANGE_MM[0] <= size <= _SIZE_RANGE_MM[1]:
        raise InputError(f"the model of {bone.name!r} is {size:.3g} across: is it in millimetres?")


def _normals(mesh: Mesh) -> tuple[Floats, Floats]:
    """Each triangle's unit normal (m, 3) and area."""
    vectors = area_vectors(mesh)
    areas = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.maximum(areas, 1e-30)[:, None], areas


def _planes(mesh: Mesh) -> Floats:
    normals, _ = _normals(mesh)
    offsets = -np.einsum("ij,ij->i", normals, mesh.vertices[mesh.faces[:, 0]])
    return np.ascontiguousarray([*normals.T, offsets], np.float32)


def _flat_ends(mesh: Mesh) -> Floats:
    """The planes of flat patches with the whole mesh behind them. No anatomy is that flat."""
    normals, areas = _normals(mesh)
    digits = np.rint(normals * 200).astype(np.int64) + 200
    group = np.unique(digits @ (1, 401, 401**2), return_inverse=True)[1]
    totals = np.bincount(group, areas)
    cuts = []
    for flat in np.flatnonzero(totals > _CUT_MM2):
        members = np.flatnonzero(group == flat)
        normal = areas[members] @ normals[members]
        normal /= np.linalg.norm(normal)
        heights = mesh.vertices @ normal
        at_end = heights[mesh.faces[members, 0]] > heights.max() - _CUT_MARGIN_MM / 2
        # A label map's surface has flat terraces too, but the bone widens at once below them.
        near = heights[mesh.faces[:, 0]] > heights.max() - _CUT_MARGIN_MM
        section = areas[near] @ normals[near] @ normal
        if areas[members[at_end]].sum() > max(_CUT_MM2, _CUT_SHARE * section):
            cuts.append(np.append(normal, -heights.max()))
    return np.reshape(cuts if len(cuts) <= _MOST_CUTS else [], (-1, 4))  # More is a machined part.


def _surface(mesh: Mesh, cuts: Floats) -> EdgeMesh:
    tails, heads = mesh.faces.ravel(), np.roll(mesh.faces, -1, axis=1).ravel()
    keys = np.minimum(tails, heads) * len(mesh.vertices) + np.maximum(tails, heads)
    order = np.lexsort((tails < heads, keys))
    backward = (tails > heads)[order]
    paired = np.flatnonzero((np.diff(keys[order]) == 0) & backward[:-1] & ~backward[1:])
    lone = np.delete(order, np.concatenate([paired, paired + 1]))
    first, second = np.append(order[paired], lone), np.append(order[paired + 1], lone)

    ends = np.column_stack([tails[first], heads[first]])
    near_cut = np.zeros(len(mesh.vertices), bool)
    for plane in cuts:
        near_cut |= mesh.vertices @ plane[:3] + plane[3] > -_CUT_MARGIN_MM
    return EdgeMesh(
        mesh.vertices,
        _planes(mesh),
        ends.astype(np.uint32),
        (np.column_stack([first, second]) // 3).astype(np.uint32),
        near_cut[ends].all(axis=1),
    )
