"""Triangle meshes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary
from zlib import crc32

import numpy as np

from osteoshape.arrays import Floats, Ints
from osteoshape.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

_SCATTER = 1e3 * np.sqrt([[2, 3], [5, 7], [11, 13]])


@dataclass(frozen=True, eq=False)
class Mesh:
    """Vertices (n, 3) in mm and triangles (m, 3). It may be open, unwelded or inside out."""

    vertices: Floats
    faces: Ints

    def __post_init__(self) -> None:
        vertices = np.ascontiguousarray(self.vertices, np.float64)
        faces = np.ascontiguousarray(self.faces, np.int64)
        if faces.size == 0:
            raise InputError("the mesh has no triangles")
        if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,):
            raise InputError("a mesh needs vertices and triangles of three columns each")
        if not np.isfinite(vertices).all():
            raise InputError("the mesh has vertices that are not finite")
        if faces.min() < 0 or faces.max() >= len(vertices):
            raise InputError("the mesh has triangles that name missing vertices")
        object.__setattr__(self, "vertices", vertices)
        object.__setattr__(self, "faces", faces)

    @cached_property
    def centre(self) -> Floats:
        """The centre of the bounding box, where errors between poses are measured."""
        centre: Floats = self._box.mean(axis=1)
        return centre

    @property
    def sides(self) -> Floats:
        """The bounding box's lengths along x, y and z."""
        return np.diff(self._box).ravel()

    @property
    def hides_its_back_faces(self) -> bool:
        """Whether it is closed and faces outwards, welded or not."""
        x, y, z = (axis[self.faces.T] for axis in self.vertices.T.copy())
        # Wherever the vertices are put, a closed surface's signed areas cancel. A hole's do not.
        scattered = np.sin(self.vertices @ _SCATTER).T.copy()
        is_closed = abs(_signed_areas(*(axis[self.faces.T] for axis in scattered)).sum()) < 1e-6
        return bool(is_closed and _signed_areas(x, y) @ z.sum(axis=0) > 0)

    def mirrored(self) -> "Mesh":
        """The other side's bone: reflected in x, with its triangles still facing the same way."""
        return Mesh(self.vertices * (-1, 1, 1), self.faces[:, ::-1])

    @cached_property
    def _box(self) -> Floats:
        return np.array([(axis.min(), axis.max()) for axis in self.vertices.T])


def _signed_areas(x: Floats, y: Floats) -> Floats:
    """Twice the area of each triangle in a plane, from its corners' coordinates (3, m)."""
    return np.asarray((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0]))


def once_per_mesh(function: Function) -> Function:
    """Keep the results of `function(mesh, *details)` for as long as the mesh lives unedited.

    A result must not hold that mesh, which would then never be freed.
    """
    kept: WeakKeyDictionary[Mesh, dict[Any, tuple[int, Any]]] = WeakKeyDictionary()

    @wraps(function)
    def remembering(mesh: Mesh, *details: Any) -> Any:
        known = kept.setdefault(mesh, {})
        content = crc32(mesh.faces.data, crc32(mesh.vertices.data))
        if details not in known or known[details][0] != content:
            known[details] = content, function(mesh, *details)
        return known[details][1]

    return cast(Function, remembering)
