"""CT images and label maps: NRRD, MetaImage, NIfTI and DICOM series."""

import locale
import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from osteoshape.arrays import Floats
from osteoshape.errors import InputError, memory_message
from osteoshape.geometry.volume import Volume
from osteoshape.io.files.atomic import atomic_file
from osteoshape.io.files.folders import is_dicom
from osteoshape.io.files.reading import naming, require_file
from osteoshape.io.images.headers import METAIMAGE, NRRD, read_header

MAX_VOXELS = 2**32
_IMAGE_IO = {NRRD: "NrrdImageIO", METAIMAGE: "MetaImageIO", (".nii", ".nii.gz"): "NiftiImageIO"}
VOLUME_SUFFIXES = tuple(suffix for suffixes in _IMAGE_IO for suffix in suffixes)
_SPACING_FIELDS = {"space directions", "spacings", "elementspacing", "elementsize"}
_PERMISSIVE = "ITK_NIFTI_SFORM_PERMISSIVE"
_ROUNDED_COSINE = 0.002  # Squaring such axes moves a point by 0.1 mm in 100 mm.

if sys.platform == "win32":  # ITK hands UTF-8 paths to the C runtime, which reads them by locale.
    locale.setlocale(locale.LC_CTYPE, ".UTF-8")


class _Voxels:
    """An image's memory as an array, with no copy. SimpleITK's own view may outlive its image."""

    def __init__(self, image: Any) -> None:
        self._image = image
        self.__array_interface__ = sitk.GetArrayViewFromImage(image).__array_interface__


def read_volume(path: Path) -> Volume:
    with naming(path):
        if path.is_dir() or is_dicom(path):
            from osteoshape.io.images.dicom import read_ct  # pydicom is slow to import.

            return read_ct(path, MAX_VOXELS)
        layers, _ = read_layers(path)
        if len(layers) > 1:
            raise InputError(
                f"each voxel has {len(layers)} values, and one is needed; "
                "save it as a scalar volume"
            )
    return layers[0]


def read_layers(path: Path) -> tuple[list[Volume], dict[str, str]]:
    """One read-only volume for each of the values that a voxel holds, and the file's metadata."""
    with naming(path):
        image = read_image(path)
        voxels = np.asarray(_Voxels(image)).reshape(*image.GetSize()[::-1], -1)
    affine = np.eye(4)
    affine[:3, :3] = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    affine[:3, 3] = image.GetOrigin()
    metadata = {key: image.GetMetaData(key) for key in image.GetMetaDataKeys()}
    return [Volume(layer, affine) for layer in np.moveaxis(voxels, -1, 0)], metadata


def write_volume(path: Path, volume: Volume) -> None:
    write_image(path, image_of(volume))


def image_of(volume: Volume) -> Any:
    """The volume as a SimpleITK image."""
    voxels = volume.voxels.view(np.uint8) if volume.voxels.dtype == bool else volume.voxels
    spacing = np.linalg.norm(volume.affine[:3, :3], axis=0)
    image = sitk.GetImageFromArray(voxels, isVector=False)
    image.SetSpacing(spacing.tolist())
    image.SetDirection((volume.affine[:3, :3] / spacing).ravel().tolist())
    image.SetOrigin(volume.affine[:3, 3].tolist())
    return image


def read_image(path: Path, dimensions: tuple[int, ...] = (3,)) -> Any:
    """A SimpleITK image with one of these numbers of dimensions."""
    try:
        return _checked_image(path, dimensions)
    except InputError as error:
        if "orthonormal" not in str(error):
            raise
    with _squaring_axes():
        direction = _squared_direction(open_image(path))
        image = _checked_image(path, dimensions)
    size = image.GetDimension()
    image.SetDirection(direction[:size, :size].ravel().tolist())
    return image


def write_image(path: Path, image: Any) -> None:
    with atomic_file(path) as staged, _itk_errors():
        sitk.WriteImage(
            image, staged, useCompression=True, compressionLevel=1, imageIO=_image_io(path)
        )


def open_image(path: Path) -> Any:
    """A SimpleITK reader that has read the header only."""
    require_file(path)
    reader = sitk.ImageFileReader()
    reader.SetImageIO(_image_io(path))
    reader.SetFileName(str(path))
    with _itk_errors():
        reader.ReadImageInformation()
    return reader


def _checked_image(path: Path, dimensions: tuple[int, ...]) -> Any:
    reader = open_image(path)
    _check_grid(path, reader, dimensions)
    with _itk_errors():
        return reader.Execute()


@contextmanager
def _squaring_axes() -> Iterator[None]:
    """ITK reads a NIfTI file whose axes are not perpendicular only if this variable is set."""
    before, warned = os.environ.get(_PERMISSIVE), sitk.ProcessObject.GetGlobalWarningDisplay()
    os.environ[_PERMISSIVE] = "1"
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    try:
        yield
    finally:
        sitk.ProcessObject.SetGlobalWarningDisplay(warned)
        os.environ.pop(_PERMISSIVE, None)
        if before is not None:
            os.environ[_PERMISSIVE] = before


def _squared_direction(reader: Any) -> Floats:
    """The perpendicular axes nearest to the file's, in LPS. ITK's own are wrong if oblique."""
    axes = np.array([reader.GetMetaData(f"srow_{name}").split()[:3] for name in "xyz"], float)
    axes /= np.linalg.norm(axes, axis=0)
    if not (skew := abs(axes.T @ axes - np.eye(3)).max()) <= _ROUNDED_COSINE:
        raise InputError(
            f"its axes are {np.degrees(np.arcsin(skew)):.2g}° from perpendicular, as from a tilted "
            "gantry; resample it onto a perpendicular grid"
        )
    left, _, right = np.linalg.svd(axes * [[-1], [-1], [1]])
    return np.asarray(left @ right)


def _image_io(path: Path) -> str:
    for suffixes, name in _IMAGE_IO.items():
        if path.name.lower().endswith(suffixes):
            return name
    raise InputError(f"a volume must be one of {', '.join(VOLUME_SUFFIXES)}")


def _check_grid(path: Path, reader: Any, dimensions: tuple[int, ...]) -> None:
    if reader.GetDimension() not in dimensions:
        raise InputError(f"a volume has 3 dimensions, and this has {reader.GetDimension()}")
    if math.prod(reader.GetSize()) * reader.GetNumberOfComponents() > MAX_VOXELS:
        raise InputError(
            f"the volume has more than the limit of {MAX_VOXELS:,} voxels; crop it to the joint"
        )
    # Without a stated voxel size, ITK would silently assume 1 mm.
    has_header = path.suffix.lower() in NRRD + METAIMAGE
    if has_header and _SPACING_FIELDS.isdisjoint(read_header(path).fields):
        raise InputError(
            "the header does not state the voxel size; "
            "set it in Slicer's Volumes module and save again"
        )


@contextmanager
def _itk_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if memory_message(error):
            raise MemoryError from error
        # The earlier lines name ITK's own source files.
        cause = str(error).strip().splitlines()[-1]
        raise InputError(f"the image is damaged or not supported ({cause})") from error
