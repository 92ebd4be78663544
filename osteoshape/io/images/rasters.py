"""Pictures and volumes to segment, and results written on the same grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import SimpleITK as sitk
import tifffile
from PIL import Image

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.io.files.atomic import atomic_file
from osteoshape.io.files.folders import is_dicom
from osteoshape.io.files.reading import naming, require_file
from osteoshape.io.images.pictures import (
    PICTURE_SUFFIXES,
    TIFF,
    decoding,
    full_pages,
    require_bounded,
)
from osteoshape.io.images.volumes import (
    VOLUME_SUFFIXES,
    image_of,
    read_image,
    read_volume,
    write_image,
)
from osteoshape.segmentation.labels import picture_of
from osteoshape.segmentation.picture import Picture

SUFFIXES = PICTURE_SUFFIXES + VOLUME_SUFFIXES
RECORD_KEY = "OsteoShape.Record"
_LOSSLESS = (".png", *TIFF)


@dataclass(frozen=True, eq=False)
class Raster:
    """A SimpleITK image. One that is not `placed` came from a picture, and has pixels of size 1."""

    image: Any
    placed: bool

    @classmethod
    def of(cls, values: Array, spacing: Array | Sequence[float] | None) -> "Raster":
        image = sitk.GetImageFromArray(values, isVector=False)
        if spacing is not None:
            image.SetSpacing([*map(float, spacing[::-1])])
        return cls(image, placed=values.ndim == 3)

    @property
    def picture(self) -> Picture:
        spacing = self.image.GetSpacing()
        axes = np.reshape(self.image.GetDirection(), (len(spacing), -1)) * spacing
        return picture_of(self.channels, axes.T[::-1])

    @property
    def channels(self) -> Array:
        """The array, with a last axis for the channels even if there is only one."""
        return np.reshape(sitk.GetArrayFromImage(self.image), (*self.image.GetSize()[::-1], -1))

    def holding(self, values: Array) -> "Raster":
        image = sitk.GetImageFromArray(values.reshape(self.image.GetSize()[::-1]), isVector=False)
        image.CopyInformation(self.image)
        return Raster(image, self.placed)


def is_volume(path: Path) -> bool:
    return path.name.lower().endswith(VOLUME_SUFFIXES)


def read_raster(path: Path, indexed: bool = False) -> Raster:
    """With `indexed`, a picture with a palette gives its indices in place of its colours."""
    with naming(path):
        if is_dicom(path):
            return Raster(image_of(read_volume(path)), True)
        if path.is_dir():
            raise InputError("this is a folder; give one image, or one DICOM series")
        require_file(path)
        if is_volume(path):
            return Raster(read_image(path, dimensions=(2, 3)), True)
        if path.suffix.lower() not in PICTURE_SUFFIXES:
            raise InputError(f"an image must be one of {', '.join(SUFFIXES)}, or DICOM CT")
        with decoding():
            pixels = (_read_tiff if path.suffix.lower() in TIFF else _read_other)(path, indexed)
            pixels = pixels.astype(np.uint8 if pixels.dtype == bool else pixels.dtype.type)
            return Raster(sitk.GetImageFromArray(pixels, isVector=pixels.ndim == 3), False)


def require_writable(path: Path, placed: bool) -> None:
    """Refuse a format that would lose the grid or change the values."""
    suffixes = VOLUME_SUFFIXES if placed else _LOSSLESS + VOLUME_SUFFIXES
    if not path.name.lower().endswith(suffixes):
        raise InputError(f"{path}: this result needs one of {', '.join(suffixes)}")


def write_raster(path: Path, raster: Raster, record: str = "") -> None:
    """`record` says how the image was made. NRRD and MetaImage keep it in their header."""
    require_writable(path, raster.placed)
    if is_volume(path):
        raster.image.SetMetaData(RECORD_KEY, record)
        write_image(path, raster.image)
        return
    values = sitk.GetArrayFromImage(raster.image)
    with atomic_file(path) as staged:
        if path.suffix.lower() in TIFF:
            tifffile.imwrite(staged, values, compression="zlib", photometric="minisblack")
        elif values.dtype in (np.uint8, np.uint16):
            Image.fromarray(values).save(staged)
        else:
            raise InputError("PNG holds labels from 0 to 65535 only; write a TIFF file")


def _read_tiff(path: Path, indexed: bool) -> Array:
    with tifffile.TiffFile(path) as tiff:
        page, *others = full_pages(tiff)
        if others:
            raise InputError(
                "this has several pages: save a volume as NRRD, MetaImage or NIfTI, "
                "which state its voxel size, and frames one to a file"
            )
        require_bounded(page.imagewidth, page.imagelength)
        pixels: Array = page.asarray()
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE and not indexed:
            return np.asarray(page.colormap.T[pixels] >> 8, np.uint8)
        return np.moveaxis(pixels, 0, -1) if page.axes[0] == "S" else pixels


def _read_other(path: Path, indexed: bool) -> Array:
    with Image.open(path, formats=["PNG", "JPEG", "BMP"]) as picture:
        require_bounded(*picture.size)
        if indexed and picture.mode in ("1", "P"):
            return np.asarray(picture, np.uint8)
        if picture.format == "PNG":  # Pillow would cut 16-bit colour to 8 bits.
            return np.asarray(imagecodecs.png_decode(path.read_bytes()))
        return np.asarray(picture.convert("RGB"))
