"""A CT series as a volume in LPS and Hounsfield units."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from pydicom.datadict import dictionary_description

from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError
from osteoshape.geometry.volume import Volume
from osteoshape.io.images.dicom.series import DicomImage, parsing, read_series

# Scanners round positions. A slice may be this far from its place in an even stack.
_TOLERANCE_MM = 0.1
_TOLERANCE_STEPS = 0.2
_RESAMPLE = "resample the series in Slicer and save it as NRRD"


def read_ct(path: Path, max_voxels: int) -> Volume:
    """Slices go by their position. Any that do not form an even, upright stack are refused."""
    with parsing(path):
        images = read_series(path, ("CT",))
        if len(images) < 2:
            raise InputError("this is a single slice; name the folder of the whole series")
        rows, columns = images[0].pixels.shape
        if len(images) * rows * columns > max_voxels:
            raise InputError(
                f"the volume has more than the limit of {max_voxels:,} voxels; crop it to the joint"
            )
        axes = _slice_axes(images)
        row_spacing, column_spacing = _common(images, DicomImage.lengths, "PixelSpacing", 2)
        corners = np.array([image.numbers("ImagePositionPatient", 3) for image in images])
        order = np.argsort(corners @ axes[2])
        affine = np.eye(4)
        affine[:3, :3] = axes.T * [column_spacing, row_spacing, _step(corners[order] @ axes.T)]
        affine[:3, 3] = corners[order[0]]
        return Volume(_hounsfield([images[index] for index in order]), affine)


def _common(
    images: list[DicomImage], read: Callable[..., Floats], keyword: str, count: int
) -> Floats:
    values = np.array([read(image, keyword, count) for image in images])
    if np.ptp(values, axis=0).max() > 1e-4:
        raise InputError(f"the slices differ in {dictionary_description(keyword)}")
    return np.asarray(values[0])


def _slice_axes(images: list[DicomImage]) -> Floats:
    plane = _common(images, DicomImage.numbers, "ImageOrientationPatient", 6).reshape(2, 3)
    if not np.allclose(plane @ plane.T, np.eye(2), atol=1e-3):
        raise InputError(
            "Image Orientation (Patient) is not two perpendicular unit vectors; "
            "export the series again"
        )
    axes = np.vstack([plane, np.cross(*plane)])
    return np.asarray(axes / np.linalg.norm(axes, axis=1, keepdims=True))


def _step(corners: Floats) -> float:
    """The spacing of sorted slices, from their corners in the slices' own axes."""
    heights = corners[:, 2]
    steps = np.diff(heights)
    if steps.min() < 1e-3:
        raise InputError(
            "two slices are at the same place: the series is repeated or has phases; "
            "keep one copy or one phase in the folder"
        )
    even = np.linspace(heights[0], heights[-1], len(heights))
    if abs(heights - even).max() > min(_TOLERANCE_MM, _TOLERANCE_STEPS * steps.mean()):
        raise InputError(
            f"the slices are from {steps.min():.3g} to {steps.max():.3g} mm apart, so some are "
            f"missing or the spacing is uneven; add them, or {_RESAMPLE}"
        )
    if (drift := np.linalg.norm(corners[:, :2] - corners[0, :2], axis=1).max()) > _TOLERANCE_MM:
        tilt = np.degrees(np.arctan2(drift, np.ptp(heights)))
        raise InputError(f"the stack leans by {tilt:.2g}°, as from a tilted gantry; {_RESAMPLE}")
    return float(steps.mean())


def _hounsfield(images: list[DicomImage]) -> Array:
    """The voxels in Hounsfield units, as 16-bit integers unless a value does not fit."""
    voxels: Array = np.empty((len(images), *images[0].pixels.shape), np.int16)
    for index, image in enumerate(images):
        with parsing(image.pixels.file):
            slope, intercept = (image.numbers(k, 1) for k in ("RescaleSlope", "RescaleIntercept"))
            values = image.pixels.decode() * slope.astype(np.float32) + intercept.astype(np.float32)
        with np.errstate(invalid="ignore"):
            voxels[index] = values
        if voxels.dtype == np.int16 and not np.array_equal(voxels[index], values):
            voxels = voxels.astype(np.float32)
            voxels[index] = values
    return voxels
