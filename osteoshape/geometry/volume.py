"""Voxel grids placed in space."""

from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Array, Floats, Ints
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
        low, high = np.floor(indices.min(axis=0)) - _MARGIN, np.ceil(indices.max(axis=0)) + _MARGIN
        return self._part(*np.clip([low, high + 1], 0, self.voxels.shape[::-1]).astype(int))

    def trimmed(self) -> "Volume":
        """The smallest part that holds every positive voxel. It may be empty."""
        slices = np.flatnonzero(self.voxels.max(axis=(1, 2), initial=0))
        if not len(slices):
            return self._part(*np.zeros((2, 3), int))
        rows, columns = np.nonzero(self.voxels[slices[0] : slices[-1] + 1].max(axis=0, initial=0))
        low, high = np.array([(each.min(), each.max() + 1) for each in (columns, rows, slices)]).T
        return self._part(low, high)

    def _part(self, low: Ints, high: Ints) -> "Volume":
        part = self.voxels[low[2] : high[2], low[1] : high[1], low[0] : high[0]]
        return Volume(part.copy(), self.affine @ make_pose(np.eye(3), low))
