"""Voxel grids placed in space."""

from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Array, Floats
from osteoshape.geometry.rigid import make_pose, transform_points

_MARGIN = 3


@dataclass(frozen=True, eq=False)
class Volume:
    """`voxels[k, j, i]` is centred on `affine` · (i, j, k, 1), in mm and LPS."""

    voxels: Array
    affine: Floats

    def around(self, points: Floats) -> "Volume":
        """The part within a few voxels of the box that holds `points`. It may be empty."""
        indices = transform_points(np.linalg.inv(self.affine), points)
        low = np.clip(np.floor(indices.min(axis=0)) - _MARGIN, 0, self.voxels.shape[::-1]).astype(
            int
        )
        high = np.maximum(np.ceil(indices.max(axis=0)) + _MARGIN + 1, 0).astype(int)
        part = self.voxels[low[2] : high[2], low[1] : high[1], low[0] : high[0]]
        return Volume(np.ascontiguousarray(part), self.affine @ make_pose(np.eye(3), low))
