"""OpenCV's lens model, as the last block of a MayaCam 2.0 file gives it."""

import numpy as np
from numpy.typing import ArrayLike

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.rig.table import UNKNOWN


def lens_table(camera: Camera, coefficients: ArrayLike) -> Floats:
    """The undistortion table for k1, k2, p1, p2[, k3[, k4, k5, k6]]. It leaves K as it is."""
    given = np.ravel(np.asarray(coefficients, float))
    if len(given) not in (4, 5, 8) or not np.isfinite(given).all():
        raise InputError("lens distortion needs 4, 5 or 8 numbers: k1, k2, p1, p2, k3, k4, k5, k6")
    k1, k2, p1, p2, k3, k4, k5, k6 = np.pad(given, (0, 8 - len(given)))
    (fx, skew, cx), (_, fy, cy) = camera.K[:2]
    v, u = np.indices((camera.height, camera.width))
    y = (v - cy) / fy
    x = (u - cx - skew * y) / fx
    r2 = x * x + y * y
    with np.errstate(all="ignore"):  # The denominator can vanish outside the calibrated field.
        radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        raw_x = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
        raw_y = y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y
        table = np.array([fx * raw_x + skew * raw_y + cx, fy * raw_y + cy], np.float32)
    return np.where(np.isfinite(table).all(axis=0), table, np.float32(UNKNOWN))
