"""Normalising grey values, so that they can be compared between images."""

from dataclasses import dataclass, replace

import numpy as np

from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError
from osteoshape.geometry.boxes import Box, slabs
from osteoshape.segmentation.features.cells import averaged
from osteoshape.segmentation.picture import Picture

_FAT_HOUNSFIELD = -50
_BONE_HOUNSFIELD = 250
_CORTEX_FACTOR = 1.4
_STORED_WATER = 1024
_HOUNSFIELD_UNIT = 500
_BRIGHTEST = 20  # Metal and hot pixels would otherwise outweigh their surroundings.
_LEVEL_CELLS = 2**16


@dataclass(frozen=True, eq=False)
class Grey:
    """One colour of an image. Indexing it gives a piece as float32, with `dark` at 0."""

    pixels: Array
    dark: float
    contrast: float

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape

    def __getitem__(self, piece: Box | slice) -> Floats:
        values = np.array(self.pixels[piece], np.float32, order="C")
        values -= self.dark
        values /= self.contrast
        return np.clip(values, -_BRIGHTEST, _BRIGHTEST, out=values)


def is_hounsfield(image: Picture) -> bool:
    return len(image.shape) == 3 and bool(np.mean(image.pixels[::4] < _FAT_HOUNSFIELD) > 0.01)


def in_hounsfield_units(ct: Picture) -> Picture:
    """Also from values that are stored with air at 0, and with no blank slice."""
    pixels, sample = ct.pixels, ct.pixels[::4, ::4, ::4]
    flesh = sample[sample > _STORED_WATER / 2]
    if sample.min() >= 0 and flesh.size and abs(np.median(flesh) - _STORED_WATER) < 150:
        pixels = np.subtract(pixels, _STORED_WATER, dtype=np.int16, casting="unsafe")
    for axis in range(3):
        for blank in np.flatnonzero(_are_blank(np.moveaxis(pixels, axis, 0)[:, ::8, ::8])):
            pixels = pixels.copy() if pixels is ct.pixels else pixels
            slices = np.moveaxis(pixels, axis, 0)
            slices[blank + 1] = slices[[blank, blank + 2]].mean(axis=0)
    return replace(ct, pixels=pixels)


def _are_blank(slices: Array) -> Array:
    """For each slice but the first and last: is it even, or air where both neighbours are flesh?"""
    spreads, flesh = slices.std(axis=(1, 2)), np.minimum(slices[:-2], slices[2:]) > -300
    lost = np.sum(flesh & (slices[1:-1] < -900), axis=(1, 2))
    is_even = spreads[1:-1] < 0.1 * np.minimum(spreads[:-2], spreads[2:])
    return np.asarray(is_even | (lost > 4 + 0.1 * flesh.sum(axis=(1, 2))))


def is_ct(image: Picture) -> bool:
    """Whether it has both negative values and those of bone. It need not hold air or fat."""
    if len(image.shape) != 3 or image.is_colour:
        return False
    return bool(image.pixels.min() < 0 and _BONE_HOUNSFIELD < image.pixels.max() < np.inf)


def require_ct(image: Picture) -> None:
    _require_contrast(image.pixels[None])
    if not is_ct(image):
        raise InputError(
            "this needs a 3-D CT in Hounsfield units, with water at 0; "
            "for other images, learn a prior from scribbles"
        )


def look_like_bones(image: Picture, labels: Array) -> bool:
    """Whether this is a CT in which every label holds some cortex, and they hold marrow too."""
    if not is_ct(image) or not (inside := labels > 0).any():
        return False
    units, owners = image.pixels[inside], labels[inside]
    cortex = min(np.percentile(units[owners == label], 95) for label in np.unique(owners))
    usual, bright = np.percentile(units, (50, 95))
    return bool(cortex > _BONE_HOUNSFIELD and bright > _CORTEX_FACTOR * usual)


def normalised(
    image: Picture, absolute: bool, pixel: Floats | None = None, negative: bool = False
) -> list[Grey]:
    """Each colour. Relative values put the dark pixels at 0 and the bright at 1.

    Args:
        pixel: The size in training. It sets the scale at which the two levels are measured.
        negative: Whether to take the image's negative.
    """
    layers = np.moveaxis(image.pixels, -1, 0) if image.is_colour else image.pixels[None]
    _require_contrast(layers)
    extent = np.multiply(image.shape, 1 if pixel is None else np.divide(image.spacing, pixel))
    dark, bright = (0, _HOUNSFIELD_UNIT) if absolute else _levels(layers, extent)
    if negative:
        dark, bright = (dark, -bright) if absolute else (bright, dark)
    return [Grey(layer, dark, bright - dark) for layer in layers]


def _require_contrast(layers: Array) -> None:
    ranges = np.array([(layer.min(), layer.max()) for layer in layers], float)
    if not np.isfinite(ranges).all():
        missing = sum(np.count_nonzero(~np.isfinite(layers[:, s])) for s in slabs(layers.shape[1:]))
        raise InputError(f"{missing} of the image's values are NaN or infinite; fill or crop them")
    if not np.ptp(ranges, axis=1).any():
        raise InputError("the image is constant, so there is nothing to segment")


def _levels(layers: Array, extent: Floats) -> tuple[float, float]:
    """The levels of Otsu's two classes, with noise averaged."""
    shrink = max(4, (extent.prod() / _LEVEL_CELLS) ** (1 / len(extent)))
    shape = [max(8, round(n / shrink)) for n in extent]
    values = np.sort([averaged(layer, shape) for layer in layers], axis=None).astype(float)
    below = np.arange(1, len(values))
    split = np.argmax(np.cumsum(values - values.mean())[:-1] ** 2 / (below * below[::-1])) + 1
    dark, bright = float(np.median(values[:split])), float(np.median(values[split:]))
    return dark, bright if bright > dark else dark + float(layers.max()) - float(layers.min())
