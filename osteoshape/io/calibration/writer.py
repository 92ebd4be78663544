"""Writing a calibration, in a format that can express it."""

from pathlib import Path
from typing import Literal

import numpy as np

from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.io.calibration.dlt import dlt_text
from osteoshape.io.calibration.jointtrack import jointtrack_text
from osteoshape.io.calibration.mayacam import mayacam1_text, mayacam2_text
from osteoshape.io.calibration.model import Calibration
from osteoshape.io.calibration.plain import plain_text
from osteoshape.io.calibration.reader import read_calibration
from osteoshape.io.calibration.vtk_camera import vtk_camera_text
from osteoshape.io.files.atomic import atomic_file
from osteoshape.io.files.reading import FileError

Format = Literal["mayacam2", "mayacam1", "dlt", "vtk", "jointtrack", "krt"]
_TOLERANCE_PIXELS = 0.01
_LIMITS = {
    "mayacam1": "one focal length and no skew",
    "vtk": "a centred principal point, no skew, and one view angle for both width and height",
    "jointtrack": "one focal length, no skew, and a world at the source that looks along −z",
}


def write_camera(
    path: Path,
    camera: Camera,
    format: Format = "mayacam2",
    *,
    lens: tuple[float, ...] = (),
    pixel_mm: float | None = None,
) -> None:
    """Write in millimetres, or refuse. JointTrack needs `pixel_mm`, at the detector."""
    with atomic_file(path) as staged:
        text = _text(Calibration(camera, lens), format, pixel_mm)
        staged.write_text(text, encoding="utf-8", newline="")
        try:
            written = read_calibration(staged, (camera.width, camera.height), units="mm")
        except FileError as error:
            raise InputError(str(error.__cause__)) from error
        if any(lens) and not written.lens:
            raise InputError(f"{format} cannot express lens distortion; use mayacam2 or krt")
        if not _largest_shift(camera, written.camera) < _TOLERANCE_PIXELS:
            raise InputError(
                f"{format} cannot express this camera, only one with "
                f"{_LIMITS.get(format, 'ordinary numbers')}; use mayacam2 or krt"
            )


def _text(calibration: Calibration, format: Format, pixel_mm: float | None) -> str:
    match format:
        case "mayacam2":
            return mayacam2_text(calibration)
        case "mayacam1":
            return mayacam1_text(calibration.camera)
        case "dlt":
            return dlt_text(calibration.camera)
        case "vtk":
            return vtk_camera_text(calibration.camera)
        case "jointtrack":
            return jointtrack_text(calibration.camera, pixel_mm)
        case "krt":
            return plain_text(calibration)
    raise InputError(f"{format!r} is not a calibration format")


def _largest_shift(camera: Camera, other: Camera) -> float:
    """The largest distance in pixels between two cameras' images of the beam's corners."""
    corners = np.array([[0.0, 0], [1, 0], [0, 1], [1, 1]]) * (camera.width, camera.height)
    points = np.array([camera.back_project(corners, depth) for depth in (500, 2000)])
    with np.errstate(all="ignore"):
        return float(np.abs(other.project(points) - corners).max())
