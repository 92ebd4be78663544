"""Where a CT holds bone, on the network's grid."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Floats
from osteoshape.data import stored
from osteoshape.errors import InputError
from osteoshape.geometry.boxes import Box, box_of, boxes, corner, widened
from osteoshape.geometry.resampling import along_axes, resampling_matrix
from osteoshape.segmentation.features.cells import averaged, cell_shape
from osteoshape.segmentation.knee import network
from osteoshape.segmentation.picture import Picture

_TISSUE_HU = -300
_DENSE_HU, _CORTEX_HU = 150, 850
_BODY_STEP_MM = 4.8
_TILE, _HALO = 208, 16
_NO_BONE = -10.0
_MOST_VOXELS = 2**27  # Of the network's: 500 × 500 × 900 mm.
_COARSEST_MM = 6


@dataclass(frozen=True, eq=False)
class BoneMap:
    """The log-odds of `bone` and of its `core`, on a grid that divides the scan anew.

    Places are in mm along the LPS axes, from the centre of the grid's first voxel. Row a of
    `steps` leads from one voxel to the next along array axis a.
    """

    bone: Floats
    core: Floats
    steps: Floats

    def indices(self, places: Floats) -> Floats:
        return np.asarray(places @ np.linalg.inv(self.steps))

    def on_scan(self, values: Floats, part: Box, scan: tuple[int, ...]) -> tuple[Box, Floats]:
        """The values of a part of this map, interpolated on the scan's own voxels."""
        spans, matrices = [], []
        for first, *sizes in zip(corner(part), values.shape, self.bone.shape, scan, strict=True):
            matrix = resampling_matrix(*sizes[1:])[:, first : first + sizes[0]]
            spans.append(box_of(matrix.sum(axis=1) > 0.999)[0])
            matrices.append(matrix[spans[-1]])
        return tuple(spans), along_axes(values, matrices)


def map_bone(ct: Picture) -> BoneMap:
    units = _resampled(ct)
    _require_flesh(units[::4, ::4, ::4])
    weights = {name: stored("knee_prior.npz", name).astype(np.float32) for name in network.LAYERS}
    logits = np.full((2, *units.shape), _NO_BONE, np.float32)
    for tile in boxes(units.shape, _TILE):
        if units[tile].max() > _DENSE_HU:
            wide, own = widened(tile, _HALO)
            rest = [(0, -length % network.MULTIPLE) for length in units[wide].shape]
            values = network.network_input(np.pad(units[wide], rest, "edge"))
            found = network.logits(network.Operations(weights), values)[own]
            logits[:, *tile] = np.moveaxis(found, -1, 0)
    directions = np.eye(3)[::-1] if ct.directions is None else ct.directions
    steps = directions * (np.multiply(ct.shape, ct.spacing) / units.shape)[:, None]
    return BoneMap(logits[0], logits[1], steps)


def _require_flesh(units: Floats) -> None:
    """Most of a leg is soft tissue. If air is stored as 0, the leg looks like solid bone."""
    if len(tissue := units[units > _TISSUE_HU]):
        soft, dense = np.quantile(tissue, (0.1, 0.75))
        if soft > _DENSE_HU or dense > _CORTEX_HU:
            raise InputError(
                f"the tissues have grey values of about {soft:.0f} to {dense:.0f}, where a CT's "
                "flesh has about 0. The knee prior needs Hounsfield units"
            )


def _resampled(ct: Picture) -> Floats:
    grid = cell_shape(ct.shape, ct.spacing, np.full(3, network.VOXEL_MM))
    if max(ct.spacing) > _COARSEST_MM or np.prod(grid) > _MOST_VOXELS:
        size = " × ".join(f"{size:.3g}" for size in ct.spacing[::-1])
        raise InputError(
            f"the scan's voxels measure {size} mm. The knee prior needs at most {_COARSEST_MM} mm, "
            "in at most 500 × 500 × 900 mm; check the units, or crop the scan"
        )
    units = averaged(ct.pixels, np.minimum(grid, ct.shape).tolist())
    if not np.isfinite(units).all():
        raise InputError("some of the image's values are NaN or infinite; fill or crop them")
    if units.shape == grid:
        return units
    return along_axes(units, [*map(resampling_matrix, units.shape, grid)])


def body_box(ct: Picture) -> Box:
    """The box around the flesh, without the thin sheets of a table."""
    strides = np.rint(_BODY_STEP_MM / np.array(ct.spacing)).clip(1).astype(int)
    air = ct.pixels[tuple(slice(None, None, stride) for stride in strides)] <= _TISSUE_HU
    sides = zip(box_of(ndimage.minimum_filter(~air, 3), 4), strides.tolist(), strict=True)
    return tuple(slice(stride * side.start, stride * side.stop) for side, stride in sides)
