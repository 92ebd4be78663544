"""Label maps and scribbles to learn from, on the grid of their images."""

import os
import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np

from osteoshape.arrays import Array, Ints
from osteoshape.errors import InputError
from osteoshape.io.files.folders import is_dicom, natural_key
from osteoshape.io.files.reading import naming
from osteoshape.io.images.label_grids import labelled_box, on_grid
from osteoshape.io.images.label_maps import named_segments, require_layers, value_names
from osteoshape.io.images.rasters import SUFFIXES, Raster, read_raster
from osteoshape.segmentation.labels import (
    BACKGROUND,
    UNMARKED,
    distinct,
    is_background,
    require_learnable,
)
from osteoshape.segmentation.picture import Picture

_JPEG = (".jpg", ".jpeg")
_MASK_ENDING = re.compile(r"[-_. ](masks?|labels?|seg|segmentation)$")


class LabelReader:
    """Reads files that share one set of labels.

    Attributes:
        values: The value of each segment name. Slicer numbers each file's segments afresh.
    """

    def __init__(self, values: dict[str, int] | None = None) -> None:
        self.values = values or {}
        self._given = {*self.values.values()}
        self._named: set[bool] = set()

    def examples(
        self, files: Sequence[Path], images: Sequence[Path], scribbles: bool, background: int | None
    ) -> tuple[list[Ints], list[Picture]]:
        """The label maps or scribbles, and their images if any are given."""
        maps, pictures, pixels = [], [], 0
        for file, source in zip_longest(files, images):
            image = read_raster(source) if source else None
            if scribbles:
                maps.append(self.scribbles(file, image, background))
            else:
                labels, image = self._labelled_part(file, image)
                maps.append(labels)
            with naming(source or file):
                require_learnable(pixels := pixels + maps[-1].size)
                pictures += [image.picture] if image else []
        return maps, pictures

    def labels(self, path: Path, image: Raster | None) -> Ints:
        return self._read(path, image, BACKGROUND)[0]

    def scribbles(self, path: Path, image: Raster | None, background: int | None) -> Ints:
        """In the file 0 is unmarked, and the value `background` marks the background."""
        marks, _ = self._read(path, image, UNMARKED)
        if background is not None:
            marks[marks == background] = BACKGROUND
        return marks

    def _labelled_part(self, path: Path, image: Raster | None) -> tuple[Ints, Raster | None]:
        labels, own = self._read(path, image, BACKGROUND)
        if image is None or own is None or labels.ndim != image.image.GetDimension():
            return labels, image
        box = labelled_box(labels, own, image)
        return labels[box], Raster(image.image[box[::-1]], image.placed)

    def _read(self, path: Path, image: Raster | None, blank: int) -> tuple[Ints, Raster | None]:
        """The labels, and the file's own grid unless it is a segmentation's."""
        with naming(path):
            if path.suffix.lower() in _JPEG:
                raise InputError("JPEG changes the values of labels; save them as PNG")
            raster = read_raster(path, indexed=True)
            header = {key: raster.image.GetMetaData(key) for key in raster.image.GetMetaDataKeys()}
            segments, names = named_segments(header), value_names(header)
            if not names:  # With both names and values, it suits either kind.
                self._named.add(bool(segments))
            if len(self._named) > 1:
                raise InputError("give segmentations with names or plain label maps, not both")
            own = raster
            raster = own if image is None else on_grid(own, image, bool(segments))
            if not segments:
                return self._by_name(_whole_numbers(raster, blank), names), own
            layers = raster.channels
            require_layers(segments, layers.shape[-1])
            labels = np.full(layers.shape[:-1], blank, np.int16)
            for segment in segments:
                inside = layers[..., segment.layer] == segment.value
                value = self._value(segment.name)
                if not np.isin(labels[inside], (blank, value)).all():
                    raise InputError(
                        f"the segment {segment.name!r} overlaps another; "
                        "remove the overlap in the Segment Editor"
                    )
                labels[inside] = value
            return labels.squeeze(), None

    def _by_name(self, labels: Ints, names: Mapping[int, str]) -> Ints:
        """A known name takes its known value. Others keep their own, unless a file has taken it."""
        given, taken = labels, {*self.values.values()}
        for value, name in names.items():
            if name not in self.values and value in self._given:
                continue  # The user has given this value another name.
            if value not in taken:
                self.values.setdefault(name, value)
            if (wanted := self._value(name, above=max(names))) != value:
                labels = np.where(given == value, np.int32(wanted), labels)
        return labels

    def _value(self, name: str, above: int = 0) -> int:
        if is_background(name):
            return BACKGROUND
        return self.values.setdefault(name, max([above, *self.values.values()]) + 1)


def list_images(paths: Sequence[Path]) -> list[Path]:
    """The files, with each folder replaced by the images in it."""
    return [file for path in paths for file in (_images_in(path) if path.is_dir() else [path])]


def holds_images(path: Path) -> bool:
    """Whether this is a folder of images, rather than one image or the slices of one."""
    with naming(path):
        if not path.is_dir():
            return False
        if not is_dicom(path):
            return True
        # Label maps and snapshots among the slices are ignored, but a second scan is refused.
        if others := [each for each in path.iterdir() if each.is_dir() and is_dicom(each)]:
            raise InputError(f"there are DICOM files both here and in {min(others).name}")
        return False


def images_of(labels: Sequence[Path], folder: Path) -> list[Path]:
    """The images in `folder` that have the names of the label maps, or the one that it names."""
    if folder.exists() and not holds_images(folder):
        if len(labels) > 1:
            raise InputError(f"{folder}: this is one image, and there are {len(labels)} label maps")
        return [folder]
    named, images = by_stem(folder), []
    for path in labels:
        name = stem(path).casefold()
        for key in name, _MASK_ENDING.sub("", name):
            found = [f for f in named.get(key, []) if not (path.exists() and f.samefile(path))]
            if found:
                break
        if len(found) != 1:
            there = " and ".join(file.name for file in found) or "none"
            raise InputError(f"{path}: one image of this name is needed, and {folder} has {there}")
        images += found
    return images


def by_stem(folder: Path) -> dict[str, list[Path]]:
    """A folder's images, by their lower-case names without suffixes."""
    named: dict[str, list[Path]] = {}
    for file in _images_in(folder):
        named.setdefault(stem(file).casefold(), []).append(file)
    return named


def stem(path: Path) -> str:
    if path.is_dir():
        return path.name
    return re.sub(r"(?i)(\.seg)?\.[^.]+?(\.gz)?$", "", path.name)


def lossless_name(image: Path) -> str:
    """The name for a result: its image's own, if that format can hold labels."""
    if not image.name.lower().endswith(SUFFIXES):
        return f"{stem(image)}.nrrd"
    return f"{stem(image)}.png" if image.suffix.lower() in (*_JPEG, ".bmp") else image.name


def _images_in(folder: Path) -> list[Path]:
    with naming(folder):
        files = [file for file in folder.iterdir() if _is_image(file)]
        if not (files := [file for file in files if not file.name.startswith(".")]):
            raise InputError(
                f"the folder has no files that end in {', '.join(SUFFIXES)}, "
                "and no folder of DICOM slices"
            )
    return sorted(files, key=lambda file: (natural_key(file), file.name))


def _is_image(path: Path) -> bool:
    if path.is_dir():
        return os.access(path, os.R_OK | os.X_OK) and is_dicom(path)
    return path.name.lower().endswith(SUFFIXES)


def _whole_numbers(raster: Raster, blank: int) -> Ints:
    picture = raster.picture
    values: Array = distinct(picture.pixels)
    whole = (values >= 0) & (values < 2**31) & (values == np.floor(values))
    if picture.is_colour or not whole.all():
        raise InputError("this holds colours or grey values, and labels are whole numbers from 0")
    labels: Ints = picture.pixels.astype(np.min_scalar_type(-1 - int(values.max())))
    if blank:
        labels[labels == 0] = blank
    return labels
