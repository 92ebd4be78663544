"""An X-ray run or radiograph: its frames in order, with their numbers and times."""

from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np
from pydicom.valuerep import DT

from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError
from osteoshape.io.images.dicom.series import DicomImage, parsing, read_series

RADIOGRAPHS = ("DX", "CR")


class DicomRun:
    """A source of frames, in which higher values are brighter.

    `times` are seconds from the first frame, or None unless the tags give each a later one.
    `clock` is the first frame's seconds past the minute, by which two runs are compared.
    `numbers` are the Instance Numbers of a folder's files.
    """

    def __init__(self, path: Path) -> None:
        with parsing(path):
            images = run_images(path)
            self.times, self.clock = _frame_times(images)
            is_folder = images[0].pixels.file != images[-1].pixels.file
            self.numbers = np.array([_number(image) for image in images]) if is_folder else None
        self._frames = [image.pixels for image in images]
        self.count = len(self._frames)

    def read(self, index: int) -> Array:
        frame = self._frames[index]
        with parsing(frame.file):
            values = frame.decode()
        if frame.options["photometric_interpretation"] != "MONOCHROME1":
            return values
        is_signed = values.dtype.kind == "i"
        highest = 2 ** (frame.options["bits_stored"] - is_signed) - 1
        inverse: Array = highest - (values.astype(np.int64) if is_signed else values)
        return inverse


def run_images(path: Path) -> list[DicomImage]:
    """A folder's files go by Instance Number, since archives name them at random."""
    images = read_series(path, ("XA", "RF", *RADIOGRAPHS))
    if len({image.pixels.file for image in images}) == 1:
        return images
    if any(image.pixels.index for image in images):
        raise InputError("the folder holds several runs; name the file of one")
    images.sort(key=_number)
    for before, after in pairwise(map(_number, images)):
        if after == before:
            raise InputError(f"two files have the Instance Number {after}; remove one")
    return images


def _number(image: DicomImage) -> int:
    return int(image.numbers("InstanceNumber", 1)[0])


def _frame_times(images: list[DicomImage]) -> tuple[Floats | None, float | None]:
    times = _cine_times(images) if images[-1].pixels.index else None
    times, clock = _clock_times(images) if times is None else (times, _cine_clock(images[0]))
    return (times, clock) if times is not None and (np.diff(times) > 0).all() else (None, None)


def _cine_clock(first: DicomImage) -> float | None:
    """Without a Frame Delay, the Content Time may be only that at which the file was made."""
    content = _clock(first, ["ContentDate", "ContentTime"])
    if content is None or first.get("FrameDelay") is None:
        return None
    return _past_the_minute(content) + float(first.numbers("FrameDelay", 1)[0]) / 1000


def _past_the_minute(clock: datetime) -> float:
    return clock.second + clock.microsecond / 1e6


def _cine_times(images: list[DicomImage]) -> Floats | None:
    first = images[0]
    if (vector := first.get("FrameTimeVector")) is not None:
        if np.size(vector) != len(images):
            return None
        times = np.cumsum(first.numbers("FrameTimeVector", len(images))) / 1000
        return np.asarray(times - times[0])
    if first.get("FrameTime") is not None:
        return np.arange(len(images)) * first.numbers("FrameTime", 1) / 1000
    return None


def _clock_times(images: list[DicomImage]) -> tuple[Floats | None, float | None]:
    for keywords in (
        ["FrameReferenceDateTime"],
        ["FrameAcquisitionDateTime"],
        ["AcquisitionDateTime"],
        ["AcquisitionDate", "AcquisitionTime"],
        ["ContentDate", "ContentTime"],
    ):
        clocks = [clock for image in images if (clock := _clock(image, keywords))]
        if len(set(clocks)) == len(images):
            times = np.array([(clock - clocks[0]).total_seconds() for clock in clocks])
            return times, _past_the_minute(clocks[0])
    return None, None


def _clock(image: DicomImage, keywords: list[str]) -> datetime | None:
    parts = [image.get(keyword) for keyword in keywords]
    try:
        return DT("".join(map(str, parts))) if all(parts) else None
    except ValueError:  # Anonymisers overwrite dates with anything.
        return None
