"""Multi-page TIFF, one page at a time."""

import json
import struct
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError
from osteoshape.io.files.atomic import atomic_file
from osteoshape.io.images.pictures import (
    decoding,
    full_pages,
    require_bounded,
    tiff_page_to_grey,
    tiff_pixels_to_grey,
)
from osteoshape.registration.frames.numbering import Numbering

_IDENTITY = "OsteoShape frames: "


def write_stack(
    path: Path, frames: Sequence[Array], numbering: Numbering, times: Floats | None
) -> None:
    """The first page's description keeps the frames' numbers, gaps and times."""
    identity = [len(frames), asdict(numbering), None if times is None else times.tolist()]
    description: str | None = _IDENTITY + json.dumps(identity)
    with atomic_file(path) as staged, tifffile.TiffWriter(staged, bigtiff=True) as tiff:
        for frame in frames:
            tiff.write(frame, photometric="minisblack", metadata=None, description=description)
            description = None


class TiffStack:
    """Keeps only where each page starts, so that threads share no file handle."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with decoding(), tifffile.TiffFile(path) as tiff:
            self._offsets = [page.offset for page in full_pages(tiff)]
            layout = tiff.imagej_metadata or {}
            if layout.get("channels", 1) > 1:
                raise InputError(f"the stack has {layout['channels']} channels; save one of them")
            # ImageJ describes only the first frame of a large stack, and the rest follow it.
            self._undescribed = layout.get("images", 1) > 1 and len(self._offsets) == 1
            self.count: int = layout["images"] if self._undescribed else len(self._offsets)
            if self._is_cut_short(tiff):
                raise InputError("the file is cut short; copy or export it again")
            self.numbering: Numbering | None = None
            self.times: Floats | None = None
            if (description := tiff.pages.first.description).startswith(_IDENTITY):
                count, stored, times = json.loads(description.removeprefix(_IDENTITY))
                if count == self.count:  # Otherwise another program has cut the stack.
                    self.numbering = Numbering.from_dict(stored)
                    self.times = None if times is None else np.array(times, float)

    def read(self, index: int) -> Array:
        with decoding(), tifffile.TiffFile(self._path) as tiff:
            if not self._undescribed:
                tiff.filehandle.seek(self._offsets[index])
                return tiff_page_to_grey(tifffile.TiffPage(tiff, index))
            first: Any = tiff.pages.first
            require_bounded(first.imagewidth, first.imagelength)
            offset = first.dataoffsets[0] + index * first.nbytes
            dtype = first.dtype.newbyteorder(tiff.byteorder)
            pixels = np.fromfile(self._path, dtype, first.size, offset=offset)
            return tiff_pixels_to_grey(pixels.reshape(first.shape), first)

    def _is_cut_short(self, tiff: Any) -> bool:
        if self._undescribed:
            first = tiff.pages.first
            return bool(first.dataoffsets[0] + self.count * first.nbytes > tiff.filehandle.size)
        # tifffile stops at a link to a page beyond the end, and only logs it.
        tiff.filehandle.seek(tiff.pages.next_page_offset)
        link = tiff.filehandle.read(tiff.tiff.offsetsize)
        return bool(struct.unpack(tiff.tiff.offsetformat, link)[0])
