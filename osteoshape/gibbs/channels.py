"""What is measured in an image: a few channels for each cell, and many for each pixel."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError
from osteoshape.gibbs.cells import averaged
from osteoshape.gibbs.picture import Picture

CONTEXT_CHANNELS = 3  # For each colour, with the mean first.
_FAT_HOUNSFIELD = -50
_HOUNSFIELD_UNIT = 500
_BRIGHTEST = 20  # Keeps metal and hot pixels within half precision.
_LEVEL_CELLS = 2**16
_BLURS = {2: (0.7, 1.5, 3, 6, 12), 3: (0.6, 1.4, 3)}
_EXTREME_BLURS = {2: (0.7, 1.5, 3), 3: ()}
_EXTREME_REACH = 3
_LEAST_VARIANCE = 1e-4  # Above rounding error, which would pass for texture.
_CHUNK = 2**17


def is_hounsfield(image: Picture) -> bool:
    return len(image.shape) == 3 and bool(np.mean(image.pixels < _FAT_HOUNSFIELD) > 0.01)


def normalised(image: Picture, absolute: bool, pixel: Floats | None = None) -> Floats:
    """Grey values (colours, …). Relative ones put the dark pixels at 0 and the bright at 1.

    These levels depend on the scale at which they are measured, so `pixel`, the size in training,
    sets it.
    """
    layers = np.moveaxis(image.pixels, -1, 0) if image.is_colour else image.pixels[None]
    grey = np.array(layers, np.float32, order="C")
    if missing := np.count_nonzero(~np.isfinite(grey)):
        raise InputError(f"{missing} of the image's values are NaN or infinite; fill or crop them")
    if all(layer.min() == layer.max() for layer in grey):
        raise InputError("the image is constant, so there is nothing to segment")
    extent = np.multiply(image.shape, 1 if pixel is None else np.divide(image.spacing, pixel))
    dark, contrast = (0, _HOUNSFIELD_UNIT) if absolute else _levels(grey, extent)
    grey -= dark
    grey /= contrast
    return np.clip(grey, -_BRIGHTEST, _BRIGHTEST, out=grey)


def _levels(grey: Floats, extent: Floats) -> tuple[float, float]:
    """The level of Otsu's darker class, and the step to the brighter one, with noise averaged."""
    shrink = max(4, (extent.prod() / _LEVEL_CELLS) ** (1 / len(extent)))
    shape = [max(8, round(n / shrink)) for n in extent]
    values = np.sort(averaged(grey, (len(grey), *shape)), axis=None).astype(float)
    below = np.arange(1, len(values))
    split = np.argmax(np.cumsum(values - values.mean())[:-1] ** 2 / (below * below[::-1])) + 1
    dark, bright = np.median(values[:split]), np.median(values[split:])
    return float(dark), float(bright - dark or np.ptp(grey))


def cell_channels(grey: Floats, shape: Sequence[int], context: bool) -> Floats:
    """(…, channels): each cell's mean and, with `context`, its spread and surroundings."""
    channels = []
    for layer in grey:
        mean = averaged(layer, shape)
        channels.append(mean)
        if context:
            variance = np.maximum(averaged(layer**2, shape) - mean**2, 0)
            channels += [np.sqrt(variance + _LEAST_VARIANCE), ndimage.gaussian_filter(mean, 1)]
    return np.stack(channels, axis=-1)


def pixel_channels(grey: Floats, pixel: Floats, sites: Array) -> Floats:
    """(sites, channels): each blur's value, derivatives and nearby extremes.

    Args:
        pixel: The size of this image's pixels along each axis, as a multiple of the finest
            size in training, so that each blur has the same physical width in every image.
        sites: Flat indices.
    """
    columns = []
    for layer in grey:
        for blur in _BLURS[layer.ndim]:
            smooth = ndimage.gaussian_filter(layer, blur / pixel, truncate=3)
            padded = np.pad(smooth, 1, "edge")
            pieces = np.array_split(sites, len(sites) // _CHUNK + 1)
            found = [np.array([*_derivatives(padded, pixel / blur, piece)]) for piece in pieces]
            columns.append(np.concatenate(found, axis=1, dtype=np.float16))
            if blur in _EXTREME_BLURS[layer.ndim]:
                window = 2 * np.ceil(_EXTREME_REACH * blur / pixel).astype(int) + 1
                for extreme in (ndimage.maximum_filter, ndimage.minimum_filter):
                    columns.append(extreme(smooth, window).ravel()[None, sites].astype(np.float16))
        columns.append(layer.ravel()[None, sites].astype(np.float16))
    return np.concatenate(columns).T


def _derivatives(padded: Floats, pixel: Floats, sites: Array) -> Iterator[Floats | float]:
    """The value, slope, Laplacian, curvature along the slope, and size of the Hessian."""
    strides = np.array(padded.strides) // padded.itemsize
    centres = strides @ (np.array(np.unravel_index(sites, np.subtract(padded.shape, 2))) + 1)
    size = pixel.tolist()

    def at(shift: int) -> Floats:
        return np.asarray(padded.take(centres + shift))

    value = at(0)
    sides = [(at(s), at(-s), h) for s, h in zip(strides, size, strict=True)]
    slope = [(after - before) / (2 * h) for after, before, h in sides]
    bends = [(after + before - 2 * value) / h**2 for after, before, h in sides]
    along = sum(g**2 * bend for g, bend in zip(slope, bends, strict=True))
    squares = sum(bend**2 for bend in bends)
    for a, b in combinations(range(padded.ndim), 2):
        plus, minus = strides[a] + strides[b], strides[a] - strides[b]
        twist = (at(plus) + at(-plus) - at(minus) - at(-minus)) / (4 * size[a] * size[b])
        along += 2 * slope[a] * slope[b] * twist
        squares += 2 * twist**2
    steepness = sum(g**2 for g in slope)
    yield from (value, np.sqrt(steepness), sum(bends), along / (steepness + 1e-9), np.sqrt(squares))
