"""Where one frame's pixels are in a file, so that it is decoded without parsing the rest.

pydicom's `pixel_array` parses the header again for each frame. An enhanced file's header grows
with its frames, and with 500 of them that can take a tenth of a second each time.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from pydicom import Dataset, uid
from pydicom.encaps import get_frame
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.utils import as_pixel_options

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.io.files.reading import MAX_SIDE
from osteoshape.io.images.dicom import jpeg

_END_OF_JPEG = b"\xff\xd9"
_READABLE = (
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.RLELossless,
    uid.JPEGBaseline8Bit,
    uid.JPEG2000Lossless,
    uid.JPEG2000,
    *jpeg.DECODER_DEPENDENCIES,
)
# A bare data set has no meta information. pydicom tells whether it is implicit and little-endian.
_UNSTATED: dict[tuple[bool | None, bool | None], uid.UID] = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
}


@dataclass(frozen=True, eq=False)
class PixelData:
    """One frame's place in a file. It holds no patient's tags, so it can go to a worker."""

    file: Path
    offset: int
    syntax: uid.UID
    options: dict[str, Any]
    index: int

    @classmethod
    def of(cls, file: Path, header: Dataset, end: int, count: int) -> list["PixelData"]:
        """The frames of a file whose `header` stops at the byte `end`."""
        syntax = header.file_meta.get("TransferSyntaxUID") or _UNSTATED[header.original_encoding]
        if syntax not in _READABLE:
            raise InputError(f"{syntax.name} is not supported; export the images uncompressed")
        if header.PhotometricInterpretation not in ("MONOCHROME1", "MONOCHROME2"):
            raise InputError("the images are in colour; export the original grey ones")
        if header.Rows * header.Columns > MAX_SIDE**2:
            raise InputError(f"an image has more than the limit of {MAX_SIDE**2:,} pixels")
        with file.open("rb") as stream:
            stream.seek(end)
            element = stream.read(8 if syntax.is_implicit_VR else 12)
        if element[:4] not in (b"\xe0\x7f\x10\x00", b"\x7f\xe0\x00\x10"):
            raise InputError("the file ends before its pixels; copy or export it again")
        kind = "OB" if element[4:6] == b"OB" else "OW"
        options = as_pixel_options(header, pixel_keyword="PixelData", pixel_vr=kind)
        options["correct_unused_bits"] = True
        return [cls(file, end + len(element), syntax, options, index) for index in range(count)]

    @property
    def shape(self) -> tuple[int, int]:
        return self.options["rows"], self.options["columns"]

    def decode(self) -> Array:
        plugin = jpeg.NAME if self.syntax in jpeg.DECODER_DEPENDENCIES else ""
        with self.file.open("rb") as stream:
            if self.syntax.is_compressed and self.syntax != uid.RLELossless:
                self._require_whole_jpeg(stream)
            stream.seek(self.offset)
            values, _ = get_decoder(self.syntax).as_array(
                stream, index=self.index, decoding_plugin=plugin, **self.options
            )
        return values.astype(values.dtype.newbyteorder("="), copy=False)

    def _require_whole_jpeg(self, stream: BinaryIO) -> None:
        """Refuse a truncated JPEG frame, since the decoders would silently fill in the rest."""
        stream.seek(self.offset)
        data = get_frame(stream, self.index, number_of_frames=self.options["number_of_frames"])
        if _END_OF_JPEG not in data.rstrip(b"\x00\xff")[-3:]:
            raise InputError(f"frame {self.index} is cut short")


for _syntax in jpeg.DECODER_DEPENDENCIES:
    get_decoder(_syntax).add_plugin(jpeg.NAME, (jpeg.__name__, "decode_frame"))
