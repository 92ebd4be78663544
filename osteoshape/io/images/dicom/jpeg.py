"""A pydicom plugin for lossless and 12-bit JPEG, which pydicom cannot decode alone."""

from pydicom import uid
from pydicom.pixels.decoders.base import DecodeRunner

NAME = "osteoshape"
DECODER_DEPENDENCIES = dict.fromkeys(
    (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1, uid.JPEGLSLossless),
    ("imagecodecs",),
)


def is_available(syntax: str) -> bool:
    return syntax in DECODER_DEPENDENCIES


def decode_frame(data: bytes, runner: DecodeRunner) -> bytes:
    import imagecodecs  # Slicer's own process lacks it.

    is_ls = runner.transfer_syntax == uid.JPEGLSLossless
    values = imagecodecs.jpegls_decode(data) if is_ls else imagecodecs.jpeg8_decode(data)
    if values.shape != (runner.rows, runner.columns):
        raise ValueError("the frame is not of the stated size")
    return values.astype(f"<u{runner.bits_allocated // 8}").tobytes()
