"""X-ray frames from a folder of pictures or one multi-frame file, decoded on demand."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol, overload

import numpy as np

from osteoshape.arrays import Array, Floats, Ints
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.io.files.folders import is_dicom, list_series
from osteoshape.io.files.reading import naming
from osteoshape.io.images.frame_names import NamedFrames, order_frames
from osteoshape.io.images.headers import METAIMAGE, NRRD
from osteoshape.io.images.pictures import PICTURE_SUFFIXES, TIFF, read_picture
from osteoshape.io.images.stacks.cine import Cine
from osteoshape.io.images.stacks.raw import RawStack
from osteoshape.io.images.stacks.tiff import TiffStack
from osteoshape.registration.frames.numbering import (
    Numbering,
    are_picked,
    places_of_numbers,
    places_of_times,
)

VIDEO = (".avi", ".mp4", ".m4v", ".mov")
NUMBERINGS = ("names", "negative", "order")
# With more gaps than both of these, the numbers are not those of one recording's frames.
_MOST_GAPS, _MOST_GAPS_A_FRAME = 1000, 10


class _FrameSource(Protocol):
    """It may also have the frames' `numbers` in units of `scale`, their `times`, and a `clock`."""

    count: int

    def read(self, index: int) -> Array: ...


class _Pictures:
    def __init__(self, named: NamedFrames) -> None:
        self.files, self.count = named.files, len(named.files)
        self.numbers, self.scale, self.times = named.numbers, named.scale, named.times

    def read(self, index: int) -> Array:
        with naming(self.files[index]):
            return read_picture(self.files[index])


class Frames(Sequence[Array]):
    """Grey images (height, width) in the files' own number type. Thread-safe and picklable.

    A frame that was dropped keeps its place. It comes back black, as does a damaged one after the
    first, so only it is lost.

    Attributes:
        recorded: The frames that are not gaps.
        files: The file of each of those. It is empty unless they are a folder's pictures.
        times, clock, numbering: As in a `View`.
    """

    def __init__(
        self, path: Path, source: _FrameSource, camera: Camera | None, numbering: str | None
    ) -> None:
        self._path = path
        self._source = source
        places, self.numbering = _placed(source, numbering)
        self.recorded: list[int] = places.tolist()
        self._stored = {frame: index for index, frame in enumerate(self.recorded)}
        files = source.files if isinstance(source, _Pictures) else []
        self.files = dict(zip(self.recorded, files, strict=False))
        times = getattr(source, "times", None)
        self.times: Floats | None = (
            None if times is None else np.interp(np.arange(len(self)), places, times)
        )
        self.clock: float | None = getattr(source, "clock", None)
        first = source.read(0)
        self.shape = (camera.height, camera.width) if camera else first.shape
        self._shape_owner = "the calibration is for" if camera else "the first has"
        self._type = self._checked(0, first).dtype

    def __len__(self) -> int:
        return self.recorded[-1] + 1

    @overload
    def __getitem__(self, index: int) -> Array: ...
    @overload
    def __getitem__(self, index: slice) -> list[Array]: ...
    def __getitem__(self, index: int | slice) -> Array | list[Array]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[each] for each in chosen]
        if chosen not in self._stored:
            return np.zeros(self.shape, self._type)
        try:
            image = self._source.read(self._stored[chosen])
        except InputError:
            return np.zeros(self.shape, self._type)
        return self._checked(chosen, image)

    def _checked(self, index: int, image: Array) -> Array:
        if image.shape != self.shape:
            with naming(self.files.get(index, self._path)):
                raise InputError(
                    f"frame {index} has {image.shape[1]} × {image.shape[0]} pixels, but "
                    f"{self._shape_owner} {self.shape[1]} × {self.shape[0]}"
                )
        return image


def open_frames(path: Path, camera: Camera | None = None, numbering: str | None = None) -> Frames:
    """Every frame must have the size of `camera`, or else of the first, which is checked now.

    `numbering` is the view's setting of that name.
    """
    if numbering not in (None, *NUMBERINGS):
        raise InputError(f"'numbering' must be one of {', '.join(NUMBERINGS)}, not {numbering!r}")
    with naming(path):
        negative = None if numbering is None else numbering == "negative"
        return Frames(path, _open_source(path.absolute(), negative), camera, numbering)


def _placed(source: _FrameSource, setting: str | None) -> tuple[Ints, Numbering]:
    """Each stored image's frame, by its number or else by its time."""
    places: Ints = np.arange(source.count)
    if setting == "order" or source.count == 1:
        return places, Numbering()
    if isinstance(source, TiffStack) and (kept := source.numbering):
        return places, replace(kept, shared=kept.shared or setting is not None)
    numbers, times = getattr(source, "numbers", None), getattr(source, "times", None)
    most = source.count + max(_MOST_GAPS, _MOST_GAPS_A_FRAME * source.count)
    scale = getattr(source, "scale", 1.0)
    if numbers is not None and are_picked(places := places_of_numbers(numbers)):
        return np.arange(source.count), Numbering(picked=tuple((numbers * scale).tolist()))
    if numbers is not None and places[-1] >= most:
        at = int(np.diff(numbers).argmax())
        names = [file.name for file in source.files] if isinstance(source, _Pictures) else numbers
        raise InputError(
            f"by their numbers nearly all frames are missing, as between {names[at]} and "
            f"{names[at + 1]}; move stray files away, or set the view's 'numbering' to \"order\" "
            "if the files are consecutive frames"
        )
    if times is not None and places[-1] < source.count:
        # An export may have numbered the frames afresh, after some were dropped.
        timed = places_of_times(times)
        if timed is not None and source.count <= timed[-1] < most:
            places, numbers = timed, None
    missing = tuple(np.setdiff1d(np.arange(places[-1]), places).tolist())
    if numbers is None:
        return places, Numbering(missing=missing)
    step = float((numbers[-1] - numbers[0]) / places[-1] * scale)
    shared = setting is not None or isinstance(source, Cine)
    return places, Numbering(float(numbers[0] * scale), step, missing, shared)


def _open_source(path: Path, negative: bool | None) -> _FrameSource:
    suffix = path.suffix.lower()
    if is_dicom(path):
        return _open_dicom(path)
    if path.is_dir():
        return _Pictures(order_frames(list_series(path, PICTURE_SUFFIXES), negative))
    if not path.exists():
        raise InputError("there is no such file or folder")
    if suffix in TIFF:
        return TiffStack(path)
    if suffix in NRRD + METAIMAGE:
        return RawStack(path)
    if suffix == ".cine":
        return Cine(path)
    if suffix in VIDEO:
        from osteoshape.io.images.stacks.video import Video  # FFmpeg is slow to load.

        return Video(path)
    if suffix in PICTURE_SUFFIXES:
        return _Pictures(NamedFrames([path]))
    suffixes = ", ".join((*PICTURE_SUFFIXES, *NRRD, *METAIMAGE, *VIDEO, ".cine"))
    raise InputError(f"frames must be a folder, DICOM, or one of {suffixes}")


def _open_dicom(path: Path) -> _FrameSource:
    from osteoshape.io.images.dicom import DicomRun  # pydicom is slow to import.

    if path.is_dir() and any(file.suffix.lower() in PICTURE_SUFFIXES for file in path.iterdir()):
        raise InputError("the folder holds both DICOM files and pictures; move one kind out")
    return DicomRun(path)
