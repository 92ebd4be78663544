"""Undistortion tables, and images resampled through them.

A table is (2, height, width): for each pixel of the corrected image, the u and the v at which
to sample the raw one. Both are `UNKNOWN` where the distortion was not measured.
"""

import numpy as np

from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError

UNKNOWN = -1.0
_BLOCK = 2**15  # Pixels at a time, few enough to stay in the processor's cache.


class Resampler:
    """Bilinear, as SciPy's `map_coordinates`, but finding each pixel's neighbours only once."""

    def __init__(self, table: Floats) -> None:
        self._shape = height, width = table.shape[1:]
        u, v = table.reshape(2, -1)
        self._inside = (u >= 0) & (u <= width - 1) & (v >= 0) & (v <= height - 1)
        u, v = u[self._inside], v[self._inside]
        left, top = np.minimum(np.floor(u), width - 2), np.minimum(np.floor(v), height - 2)
        self._corners = top.astype(np.int32) * width + left.astype(np.int32)
        self._across, self._down = (u - left).astype(np.float32), (v - top).astype(np.float32)

    def __call__(self, image: Array) -> Array:
        """The corrected image, in the raw one's number type. Pixels with no source are black."""
        height, width = self._shape
        if image.shape != self._shape:
            raise InputError(
                f"the frames have {image.shape[1]} × {image.shape[0]} pixels, but the "
                f"undistortion table is for {width} × {height}"
            )
        raw, values = image.ravel(), np.empty(len(self._corners), image.dtype)
        exact = np.result_type(image.dtype, np.float32)
        for start in range(0, len(values), _BLOCK):
            block = slice(start, start + _BLOCK)
            corners, across = self._corners[block].astype(np.intp), self._across[block]
            a, b, c, d = (raw[n:].take(corners).astype(exact) for n in (0, 1, width, width + 1))
            upper, lower = a + across * (b - a), c + across * (d - c)
            mixed = upper + self._down[block] * (lower - upper)
            values[block] = mixed if image.dtype.kind == "f" else np.rint(mixed)
        corrected = np.zeros(image.size, image.dtype)
        corrected[self._inside] = values
        return corrected.reshape(image.shape)


def resample(image: Array, table: Floats) -> Array:
    return Resampler(table)(image)
