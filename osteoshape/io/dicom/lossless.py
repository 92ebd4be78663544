"""A pydicom plugin for lossless JPEG, which archives favour and pydicom cannot decode alone."""

from pydicom import uid
from pydicom.pixels.decoders.base import DecodeRunner

NAME = "osteoshape"
DECODER_DEPENDENCIES = dict.fromkeys(
    (uid.JPEGLossless, uid.JPEGLosslessSV1, uid.JPEGLSLossless), ("imagecodecs",)
)
_END_OF_IMAGE = b"\xff\xd9"


def is_available(syntax: str) -> bool:
    return syntax in DECODER_DEPENDENCIES


def decode_frame(data: bytes, runner: DecodeRunner) -> bytes:
    import imagecodecs  # Slicer's own process lacks it.

    if _END_OF_IMAGE not in data[-8:]:  # The decoder would make up the rest.
        raise ValueError("the frame is cut short")
    is_ls = runner.transfer_syntax == uid.JPEGLSLossless
    values = imagecodecs.jpegls_decode(data) if is_ls else imagecodecs.jpeg8_decode(data)
    if values.shape != (runner.rows, runner.columns):
        raise ValueError("the frame is not of the stated size")
    return values.astype(f"<u{runner.bits_allocated // 8}").tobytes()
