"""From strokes in a CT to rough labels of the bones that they mark."""

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Array, Bools, Floats
from osteoshape.geometry.boxes import Box, box_of, corner
from osteoshape.segmentation.features.cells import nearest
from osteoshape.segmentation.labels import BACKGROUND, UNMARKED
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.strokes.basins import Basins
from osteoshape.segmentation.strokes.cuts import recut
from osteoshape.segmentation.strokes.merging import merged
from osteoshape.segmentation.surfaces.solids import cavities, filled
from osteoshape.segmentation.surfaces.surface import SurfaceLattice

_BONE_HU = 140
_USUAL_STEP_MM = 0.9
_FEWEST_SITES, _MOST_SITES = 1.5e6, 6e6
_WIDER_GAPS = 2, 3, 5
_ASTRAY_REACH = 3
_SURVEY_SITES = 2e6


def separate_bones(ct: Picture, marks: Array) -> Array:
    """`marks` has a bone's label, 0 for background and -1 where nothing is marked."""
    box = _marked_skeleton(ct, marks)
    scan = SurfaceLattice.of(ct)
    sides = scan.step * marks[box].shape
    fine, coarse = (np.cbrt(sides.prod() / sites) for sites in (_FEWEST_SITES, _MOST_SITES))
    step = max(scan.step.min(), min(_USUAL_STEP_MM, fine), coarse)
    shape = np.ceil(sides / step).astype(int)
    steps = sides / shape
    lattice = SurfaceLattice((corner(box) - 0.5) * scan.step + steps / 2, steps, tuple(shape))
    units = ndimage.gaussian_filter(scan.resampled(ct.pixels, lattice), 0.6)
    known = _binned(marks[box], lattice.shape)
    mask = _skeleton(units, known)
    # A stroke of background that only grazes a bone must not claim it.
    known[(known == BACKGROUND) & ~ndimage.minimum_filter(mask, 5)] = UNMARKED
    basins = Basins.of(units, mask)
    seeds = basins.majority(known)
    groups, labels = merged(basins, seeds)
    # Each unmarked bone is weighed on its own, under a negative label.
    labels = recut(basins, np.where(labels == UNMARKED, UNMARKED - groups, labels), seeds)
    found = np.zeros(lattice.shape, np.min_scalar_type(marks.max()))
    found.flat[basins.sites] = labels.clip(0)[basins.numbers]
    rough = np.zeros(ct.shape, found.dtype)
    rough[box] = nearest(found, marks[box].shape)
    return rough


def _marked_skeleton(ct: Picture, marks: Array) -> Box:
    """The box around the marked bones and all that lie close to them."""
    stride = max(1, round(np.cbrt(marks.size / _SURVEY_SITES)))
    bright = (
        ndimage.uniform_filter(ct.pixels[::stride, ::stride, ::stride], 2, np.float32) > _BONE_HU
    )
    marked = ndimage.maximum_filter(_binned(marks, bright.shape) > 0, 5)
    near = _touching(filled(ndimage.maximum_filter(bright, 3), 0) | marked, marked)
    return tuple(slice(side.start * stride, side.stop * stride) for side in box_of(near, 3))


def _binned(marks: Array, shape: tuple[int, ...]) -> Array:
    """On another grid, where no mark is lost to the unmarked voxels around it."""
    places = np.unravel_index(np.flatnonzero(marks != UNMARKED), marks.shape)
    cells = ((np.transpose(places) + 0.5) * shape / marks.shape).astype(int)
    binned = np.full(shape, UNMARKED, marks.dtype)
    np.maximum.at(binned, tuple(cells.T), marks[places])
    return binned


def _skeleton(units: Floats, known: Array) -> Bools:
    """Bright voxels and the marrow that they enclose, as far as they hang together with a mark."""
    marked = known > 0
    mask = filled(ndimage.grey_closing(units, 3) > _BONE_HU, 1)
    for gap in _WIDER_GAPS:  # A mark in the open lies in marrow behind a broken cortex.
        if not (astray := marked & ~mask).any():
            break
        rooms = cavities(ndimage.maximum_filter(mask, 2 * gap + 1))
        rooms = _touching(rooms, ndimage.maximum_filter(astray, 2 * gap + 1))
        mask = filled(mask | ndimage.binary_dilation(rooms, iterations=2 * gap, mask=~mask), 1)
    if (astray := marked & ~mask).any():  # It still names the bone beside it.
        mask |= _touching(ndimage.maximum_filter(astray, 2 * _ASTRAY_REACH + 1), mask)
    return _touching(mask | marked, marked)


def _touching(mask: Bools, marked: Bools) -> Bools:
    pieces, count = ndimage.label(mask)
    kept = np.bincount(pieces[marked & mask], minlength=count + 1) > 0
    return np.asarray(kept[pieces])
