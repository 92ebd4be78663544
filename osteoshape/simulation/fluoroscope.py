"""A biplane rig, and what its image intensifiers make of the X-rays."""

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

from osteoshape.arrays import Array, Floats
from osteoshape.geometry.camera import Camera

FIELD_MM = 260.0
_SOURCE_MM = 1000.0
_WATER_PER_MM = 0.021
# Bone absorbs more at a fluoroscope's 70 kV than its CT number at 120 kV suggests.
_BONE_GAIN = 1.5
_HARDENING = 0.035
_SCATTER = 0.012
_SCATTER_MM = 25.0
_BLUR_MM = 0.2
_PHOTONS_PER_MM2 = 60_000
_WHITE = 0.45
_GAMMA = 0.75


def biplane_cameras(size: int, view_angle: float) -> list[Camera]:
    """Two cameras aimed near the origin, `view_angle` degrees apart about the vertical."""
    focal = _SOURCE_MM * size / FIELD_MM
    facing_back = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
    cameras = []
    for sign in (1, -1):
        # No real rig is level or centred, and one that was would hide mistakes.
        turn = Rotation.from_euler("yxz", (50 + sign * view_angle / 2, 3, 2 * sign), degrees=True)
        u, v = (size - 1) / 2 + sign * size * np.array([0.013, -0.008])
        intrinsic = np.array([[focal, 0, u], [0, focal, v], [0, 0, 1]])
        rotation = turn.as_matrix() @ facing_back
        cameras.append(Camera(intrinsic, rotation, np.array([0, 0, _SOURCE_MM]), size, size))
    return cameras


def resized_camera(camera: Camera, size: int) -> Camera:
    """The same square field with another number of pixels."""
    scale = size / camera.width
    shift = (scale - 1) / 2
    resize = np.array([[scale, 0, shift], [0, scale, shift], [0, 0, 1]])
    return Camera(resize @ camera.K, camera.R, camera.t, size, size)


def resized_image(image: Floats, size: int) -> Floats:
    return np.asarray(Image.fromarray(image).resize((size, size), Image.Resampling.BICUBIC))


def expose(flesh: Floats, bone: Floats, rng: np.random.Generator) -> Array:
    """An 8-bit frame from square images of line integrals, in Hounsfield units times mm."""
    size = len(bone)
    pixel_mm = FIELD_MM / size
    attenuation = (flesh + _BONE_GAIN * bone) * (_WATER_PER_MM / 1000)
    primary = np.exp(-attenuation / (1 + _HARDENING * attenuation))
    haze = ndimage.gaussian_filter(resized_image(primary, 48), _SCATTER_MM * 48 / FIELD_MM)
    arriving = primary + _SCATTER * (1 + 3 * resized_image(haze, size))
    # Thousands of photons reach each pixel, so their Poisson noise is Gaussian.
    variance = arriving / (_PHOTONS_PER_MM2 * pixel_mm**2)
    counted = arriving + np.sqrt(variance) * rng.standard_normal(bone.shape, np.float32)
    light = ndimage.gaussian_filter(counted, _BLUR_MM / pixel_mm)

    offsets = (np.arange(size, dtype=np.float32) - (size - 1) / 2) / (size / 2)
    radius = np.sqrt(offsets**2 + offsets[:, None] ** 2)
    light *= (1 - 0.25 * radius**2) / _WHITE
    field = np.clip((0.99 - radius) / 0.008, 0, 1)
    frame: Array = np.rint(255 * field * np.clip(light, 0, 1) ** _GAMMA).astype(np.uint8)
    return frame
