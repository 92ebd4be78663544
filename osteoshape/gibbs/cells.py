"""The working scale: a grid of cells, coarse enough for an offset to span an object."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Array, Floats

_CELLS_PER_RADIUS = 3.5
_LEAST_CELL_PIXELS = 1.5  # Narrower cells blur the pixels and save little.
_MOST_CELLS = 2**18
_MEASURED_PIXELS = 2**19


def cell_size(labels: Sequence[Array], spacings: Floats, scale: int, whole: bool) -> Floats:
    """A cell's size along each axis: `scale` pixels, or what suits the objects if `whole`."""
    pixel = np.median(spacings, axis=0)
    if scale:
        return np.asarray(np.maximum(pixel, scale * pixel.min()))
    pairs = list(zip(labels, spacings, strict=True))
    radii = [radius for pair in pairs for radius in _radii(*pair)] if whole else []
    suited = np.median(radii or [0]) / _CELLS_PER_RADIUS
    if suited < _LEAST_CELL_PIXELS * pixel.min():
        suited = 0
    extent = max(each.size * spacing.prod() for each, spacing in pairs)
    width = max(suited, (extent / _MOST_CELLS) ** (1 / len(pixel)))
    return np.asarray(np.maximum(pixel, width))


def _radii(objects: Array, spacing: Floats) -> Floats:
    """The radius of the largest ball in each labelled object."""
    step = math.ceil((objects.size / _MEASURED_PIXELS) ** (1 / objects.ndim))
    few = objects[(slice(None, None, step),) * objects.ndim]
    depth = ndimage.distance_transform_edt(few > 0, step * spacing)
    return np.asarray(ndimage.maximum(depth, few, np.unique(few[few > 0])))


def cell_shape(shape: Sequence[int], spacing: Sequence[float], cell: Floats) -> tuple[int, ...]:
    return tuple(max(1, round(n)) for n in np.multiply(shape, spacing) / cell)


def averaged(array: Array, shape: Sequence[int]) -> Floats:
    """The mean of `array` over each cell of a grid of that shape and the same extent."""
    for axis, count in enumerate(shape):
        edges = np.linspace(0, array.shape[axis], count + 1)[:, None]
        overlap = np.diff(np.clip(edges - np.arange(array.shape[axis]), 0, 1), axis=0)
        shares = (overlap / overlap.sum(axis=1, keepdims=True)).astype(np.float32)
        array = np.moveaxis(np.tensordot(shares, array, (1, axis)), 0, axis)
    return array


def nearest(array: Array, shape: Sequence[int]) -> Array:
    """`array` on a finer or coarser grid of the same extent."""
    for axis, count in enumerate(shape):
        array = array.take((2 * np.arange(count) + 1) * array.shape[axis] // (2 * count), axis)
    return array


def interpolated(
    cells: Floats, shape: Sequence[int], sites: Array, shift: Floats | float
) -> Floats:
    """Values (…, K) of cells, at the flat indices `sites` of the finer grid `shape`."""
    ratio = np.divide(cells.shape[:-1], shape)[:, None]
    places = (np.array(np.unravel_index(sites, shape)) + 0.5) * ratio - 0.5 + shift
    layers = np.moveaxis(cells, -1, 0)
    return np.column_stack(
        [ndimage.map_coordinates(layer, places, order=1, mode="nearest") for layer in layers]
    )
