"""Closed surfaces as partial volumes."""

from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Array, Floats, Ints
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.volume import Volume
from osteoshape.geometry.winding import winding_numbers

_LINES_PER_SIDE = 3


@dataclass(frozen=True, eq=False)
class Grid:
    """Voxels along x, y and z: `size` of them, the first centred on `origin`."""

    origin: Floats
    spacing: Floats
    size: Ints

    @classmethod
    def between(cls, low: Floats, high: Floats, spacing: Floats) -> "Grid":
        return cls(low, spacing, np.ceil((high - low) / spacing).astype(int) + 1)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.size[::-1])

    def coordinates(self, axis: int) -> Floats:
        centres: Floats = self.origin[axis] + self.spacing[axis] * np.arange(self.size[axis])
        return centres

    def around(self, points: Floats) -> tuple["Grid", tuple[slice, ...]]:
        """The part of the grid that holds `points`, and its place in the grid's arrays."""
        indices = (points - self.origin) / self.spacing
        bounds = np.floor(indices.min(axis=0)), np.ceil(indices.max(axis=0)) + 1
        first, stop = np.clip(bounds, 0, self.size).astype(int)
        part = Grid(self.origin + first * self.spacing, self.spacing, stop - first)
        return part, tuple(map(slice, first[::-1], stop[::-1]))

    def volume(self, voxels: Array) -> Volume:
        affine = np.diag([*self.spacing, 1.0])
        affine[:3, 3] = self.origin
        return Volume(voxels, affine)


def occupancy(mesh: Mesh, grid: Grid) -> Floats:
    """The share of each voxel that lies inside a closed mesh whose triangles face outwards."""
    indices = (mesh.vertices - grid.origin) / grid.spacing
    shares = winding_numbers(indices, mesh.faces, grid.shape, _LINES_PER_SIDE)
    shares[shares < 1e-4] = 0
    return np.minimum(shares, 1, out=shares)
