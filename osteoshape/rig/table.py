"""Undistortion tables, and images resampled through them.

A table is (2, height, width): for each pixel of the corrected image, the u and the v at which
to sample the raw one. Both are `UNKNOWN` where the distortion was not measured.
"""

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError

UNKNOWN = -1.0


def resample(image: Array, table: Floats) -> Array:
    """The corrected image, in the raw one's number type. Pixels with no source are black."""
    if image.shape != table.shape[1:]:
        raise InputError(
            f"the frames have {image.shape[1]} × {image.shape[0]} pixels, but the undistortion "
            f"table is for {table.shape[2]} × {table.shape[1]}"
        )
    return np.asarray(ndimage.map_coordinates(image, table[::-1], order=1))
