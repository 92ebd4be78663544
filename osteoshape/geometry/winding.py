"""Which voxels lie inside a surface."""

import numpy as np

from osteoshape.arrays import Bools, Floats, Ints
from osteoshape.compiled import kernel
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import transform_points
from osteoshape.geometry.volume import Volume

# These irregular offsets keep the lines from passing exactly through a regular mesh's edges.
_LINE_OFFSETS = 0.5000001234, 0.5000003571


def winding_numbers(indices: Floats, faces: Ints, shape: tuple[int, ...], lines: int) -> Floats:
    """Each voxel's mean winding number, along `lines`² lines in the direction of i.

    `indices` are the vertices as (i, j, k), and `shape` is that of the result, [k, j, i].
    """
    numbers = np.zeros(shape, np.float32)
    places = np.ascontiguousarray(indices + 0.5)
    places[:, 1:] = places[:, 1:] * lines - _LINE_OFFSETS  # Lines fall on whole numbers.
    _add_crossings(places, faces, lines, numbers)
    _accumulate(numbers.reshape(shape[0] * shape[1], shape[2]))
    return numbers


def voxels_inside(mesh: Mesh, grid: Volume) -> Bools:
    """The triangles may face either way. The three axes vote, so that a hole does not leak."""
    indices = transform_points(np.linalg.inv(grid.affine), mesh.vertices)
    votes = np.zeros(grid.voxels.shape, np.uint8)
    for axis in range(3):
        axes = np.roll(range(3), axis)
        transposed = votes.transpose(2 - axes[::-1])
        numbers = winding_numbers(indices[:, axes], mesh.faces, transposed.shape, 1)
        transposed += np.rint(numbers, out=numbers).astype(np.int8).view(np.uint8) & 1
    return votes >= 2


@kernel
def _add_crossings(vertices: Floats, faces: Ints, lines: int, changes: Floats) -> None:
    """Add the derivative along x of the winding number, averaged over each voxel's lines."""
    depth, height, width = changes.shape
    for n in range(len(faces)):
        a, b, c = faces[n, 0], faces[n, 1], faces[n, 2]
        x0, y0, z0 = vertices[a, 0], vertices[a, 1], vertices[a, 2]
        x1, y1, z1 = vertices[b, 0], vertices[b, 1], vertices[b, 2]
        x2, y2, z2 = vertices[c, 0], vertices[c, 1], vertices[c, 2]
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


@kernel
def _accumulate(rows: Floats) -> None:
    """In place, and several times as fast as NumPy's `cumsum`."""
    for row in rows:
        total = np.float32(0)
        for n in range(len(row)):
            total += row[n]
            row[n] = total
