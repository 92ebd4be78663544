"""Closed surfaces as partial volumes."""

from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Array, Floats, Ints
from osteoshape.compiled import kernel
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.volume import Volume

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
    shares = np.zeros(grid.shape, np.float32)
    corners = ((mesh.vertices - grid.origin) / grid.spacing + 0.5)[mesh.faces]
    # Lines fall on whole numbers; the odd shifts keep them off the edges of regular meshes.
    corners[..., 1:] = corners[..., 1:] * _LINES_PER_SIDE - (0.5000001234, 0.5000003571)
    _add_crossings(corners, shares)
    np.cumsum(shares, axis=2, out=shares)
    shares[shares < 1e-4] = 0
    return np.minimum(shares, 1, out=shares)


@kernel
def _add_crossings(triangles: Floats, changes: Floats) -> None:
    """Add the derivative along x of the winding number, averaged over each voxel's lines."""
    lines = _LINES_PER_SIDE
    depth, height, width = changes.shape
    for n in range(len(triangles)):
        x0, y0, z0 = triangles[n, 0, 0], triangles[n, 0, 1], triangles[n, 0, 2]
        x1, y1, z1 = triangles[n, 1, 0], triangles[n, 1, 1], triangles[n, 1, 2]
        x2, y2, z2 = triangles[n, 2, 0], triangles[n, 2, 1], triangles[n, 2, 2]
        area = (y1 - y0) * (z2 - z0) - (y2 - y0) * (z1 - z0)
        if area == 0:
            continue
        change = (-1 if area > 0 else 1) / lines**2
        y_stop = min(int(max(y0, y1, y2)) + 1, height * lines)
        z_stop = min(int(max(z0, z1, z2)) + 1, depth * lines)
        for z in range(max(int(min(z0, z1, z2)), 0), z_stop):
            for y in range(max(int(min(y0, y1, y2)), 0), y_stop):
                second = ((y - y0) * (z2 - z0) - (y2 - y0) * (z - z0)) / area
                third = ((y1 - y0) * (z - z0) - (y - y0) * (z1 - z0)) / area
                if second < 0 or third < 0 or second + third > 1:
                    continue
                x = max(x0 + second * (x1 - x0) + third * (x2 - x0), 0.0)
                voxel = int(x)
                if voxel < width:
                    changes[z // lines, y // lines, voxel] += change * (voxel + 1 - x)
                if voxel + 1 < width:
                    changes[z // lines, y // lines, voxel + 1] += change * (x - voxel)
