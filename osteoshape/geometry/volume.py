"""Voxel grids placed in space."""

from dataclasses import dataclass

from osteoshape.arrays import Array, Floats


@dataclass(frozen=True, eq=False)
class Volume:
    """`voxels[k, j, i]` is centred on `affine` · (i, j, k, 1), in mm and LPS."""

    voxels: Array
    affine: Floats
