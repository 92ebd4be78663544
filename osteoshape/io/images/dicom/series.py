"""The images of one series, from a file or a folder, and their tags."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset, dcmread, uid
from pydicom.datadict import dictionary_description

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.io.files.folders import dicom_files
from osteoshape.io.files.reading import naming
from osteoshape.io.images.dicom.pixels import PixelData

MAX_IMAGES = 100_000


@dataclass(frozen=True, eq=False)
class DicomImage:
    """One frame or slice. `groups` hold its tags: its own, those it shares, then the file's."""

    pixels: PixelData
    groups: list[Dataset]

    def get(self, keyword: str) -> Any:
        """None for a tag that is absent or empty."""
        for group in self.groups:
            if keyword in group and not group[keyword].is_empty:
                return group[keyword].value
        return None

    def numbers(self, keyword: str, count: int) -> Floats:
        name = dictionary_description(keyword)
        if (value := self.get(keyword)) is None:
            raise InputError(f"the tags do not state {name}")
        numbers = np.array(value, float).ravel()
        if len(numbers) != count or not np.isfinite(numbers).all():
            raise InputError(f"{name} must be {count} finite number{'s' * (count > 1)}")
        return numbers

    def lengths(self, keyword: str, count: int) -> Floats:
        lengths = self.numbers(keyword, count)
        if lengths.min() <= 0:
            raise InputError(f"{dictionary_description(keyword)} must be positive")
        return lengths


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    """pydicom parses a tag when it is first used, and damage raises errors of every kind."""
    with naming(path):
        try:
            yield
        except (InputError, MemoryError, FileNotFoundError, PermissionError):
            raise
        except Exception as error:
            # pydicom's message is left out, since it may quote a patient's name.
            raise InputError(
                "this DICOM data is damaged or incomplete; copy or export it again"
            ) from error


def read_series(path: Path, modalities: tuple[str, ...]) -> list[DicomImage]:
    """The images of these modalities, without scout views. Call it while `parsing`."""
    files = dicom_files(path) if path.is_dir() else [path]
    _check_count(len(files))
    images: list[DicomImage] = []
    for file in files:
        with parsing(file):
            images += _images(file, modalities)
        _check_count(len(images))
    if not images:
        raise InputError(f"there are no DICOM images of modality {' or '.join(modalities)} here")
    if len(series := {image.get("SeriesInstanceUID") for image in images}) > 1:
        raise InputError(f"the folder holds {len(series)} series; give each a folder of its own")
    if len({image.pixels.shape for image in images}) > 1:
        raise InputError("the images differ in size; keep only one series in the folder")
    return images


def _check_count(count: int) -> None:
    if count > MAX_IMAGES:
        raise InputError(f"there are more than the limit of {MAX_IMAGES:,} images")


def _images(file: Path, modalities: tuple[str, ...]) -> list[DicomImage]:
    with file.open("rb") as stream:
        header = dcmread(stream, stop_before_pixels=True, force=True)
        end = stream.tell()
    if header.file_meta.get("MediaStorageSOPClassUID") == uid.MediaStorageDirectoryStorage:
        return []
    if header.Modality not in modalities or "LOCALIZER" in (header.get("ImageType") or ()):
        return []
    count = int(header.get("NumberOfFrames") or 1)
    _check_count(count)
    shared = [*_macros(header.get("SharedFunctionalGroupsSequence") or []), header]
    own = header.get("PerFrameFunctionalGroupsSequence")
    if own and len(own) != count:
        raise InputError(f"the file has {count} frames, but describes {len(own)}")
    return [
        DicomImage(pixels, _macros([own[index]] if own else []) + shared)
        for index, pixels in enumerate(PixelData.of(file, header, end, count))
    ]


def _macros(groups: list[Dataset]) -> list[Dataset]:
    """An enhanced file keeps related tags in the one item of a sequence."""
    return [
        element.value[0]
        for group in groups
        for element in group
        if element.VR == "SQ" and element.value and not element.is_private
    ]
