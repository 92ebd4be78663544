"""The pinhole model of one X-ray source and its detector."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.rigid import as_rotation, make_pose, transform_points


@dataclass(frozen=True, eq=False)
class Camera:
    """A world point X lands on the pixel K·(R·X + t), divided by its depth.

    Pixel (0, 0) is the centre of the top-left pixel, u runs right and v down.
    """

    K: Floats
    R: Floats
    t: Floats
    width: int
    height: int

    def __post_init__(self) -> None:
        for name, shape in (("K", (3, 3)), ("R", (3, 3)), ("t", (3,))):
            value = np.array(getattr(self, name), float)
            if value.shape != shape or not np.isfinite(value).all():
                raise InputError(f"the camera's {name} must be finite and of shape {shape}")
            object.__setattr__(self, name, value)
        if min(self.K[0, 0], self.K[1, 1]) <= 0 or not np.allclose(
            [self.K[1, 0], *self.K[2]], [0, 0, 0, 1]
        ):
            raise InputError(
                "the camera matrix must be upper triangular, with positive focal lengths "
                "and the last row 0, 0, 1"
            )
        if min(self.width, self.height) < 1:
            raise InputError("the camera's image size must be positive")
        object.__setattr__(self, "R", as_rotation(self.R, "the camera's rotation"))

    @cached_property
    def extrinsic(self) -> Floats:
        """World to camera coordinates, 4×4."""
        return make_pose(self.R, self.t)

    @cached_property
    def projection(self) -> Floats:
        """World to homogeneous pixels, 3×4. The third coordinate is the depth in mm."""
        return self.K @ self.extrinsic[:3]

    @cached_property
    def source(self) -> Floats:
        return -self.R.T @ self.t

    def window(self, left: int, top: int, right: int, bottom: int, factor: int) -> "Camera":
        """The camera of part of the image, in bins of `factor`² pixels."""
        corner = (np.array([left, top]) + (factor - 1) / 2) / factor
        crop = np.array([[1 / factor, 0, -corner[0]], [0, 1 / factor, -corner[1]], [0, 0, 1]])
        size = (right - left) // factor, (bottom - top) // factor
        return Camera(crop @ self.K, self.R, self.t, *size)

    def project(self, points: Floats) -> Floats:
        """Pixels (..., 2) of world points (..., 3)."""
        homogeneous = transform_points(self.projection, points)
        return homogeneous[..., :2] / homogeneous[..., 2:]

    def back_project(self, pixels: Floats, depth: float) -> Floats:
        """The world points (..., 3) that land on `pixels` (..., 2) from a given depth."""
        homogeneous = np.concatenate([pixels, np.ones_like(pixels[..., :1])], axis=-1)
        rays: Floats = homogeneous @ np.linalg.inv(self.K).T @ self.R
        return self.source + depth * rays
