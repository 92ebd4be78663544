"""The camera that a run's tags describe: a starting point, not a calibration."""

from pathlib import Path

import numpy as np
from pydicom.datadict import dictionary_description

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.io.images.dicom.run import RADIOGRAPHS, run_images
from osteoshape.io.images.dicom.series import DicomImage, parsing

_LPS = dict(zip("LPHRAF", np.vstack([np.eye(3), -np.eye(3)]), strict=True))
_BEAMS = {"AP": _LPS["P"], "PA": _LPS["A"]}
_ANGLES = ("PositionerPrimaryAngle", "PositionerSecondaryAngle")
_TO_ISOCENTRE = ("DistanceSourceToIsocenter", "DistanceSourceToPatient")
_TOLERANCES = {
    **dict.fromkeys(_ANGLES, 0.1),
    **dict.fromkeys((*_TO_ISOCENTRE, "DistanceSourceToDetector"), 0.5),
    "ImagerPixelSpacing": 1e-5,
    "FieldOfViewOrigin": 0.5,
    "FieldOfViewRotation": 0.5,
}
_MUST_BE_ZERO = {
    "PositionerPrimaryAngleIncrement": "the arm moves during the run",
    "PositionerSecondaryAngleIncrement": "the arm moves during the run",
    "DetectorPrimaryAngle": "the detector is tilted",
    "DetectorSecondaryAngle": "the detector is tilted",
    "ColumnAngulation": "the beam is tilted",
    "ColumnAngulationPatient": "the beam is tilted",
}
# Near 45°, either of two letters may name an axis.
_NEARLY_LARGEST = 0.8


def nominal_camera(path: Path, mirrored: bool | None = None) -> Camera:
    """The camera of the frames as seen from the source: flipped left to right, if mirrored.

    The world is the patient's LPS about the isocentre. Where the tags do not place the arm, it
    is the camera's own, with the source at the origin. Without `mirrored`, the tags decide.
    """
    with parsing(path):
        image = _steady(run_images(path))
        [distance] = image.lengths("DistanceSourceToDetector", 1)
        fy, fx = distance / image.lengths("ImagerPixelSpacing", 2)
        height, width = image.pixels.shape
        v, u = _principal_point(image)
        if _is_mirrored(image) if mirrored is None else mirrored:
            u = width - 1 - u
        lens = np.array([[fx, 0, u], [0, fy, v], [0, 0, 1]])
        axes = _axes(image)
        stated = [keyword for keyword in _TO_ISOCENTRE if image.get(keyword) is not None]
        if axes is None or not stated:
            return Camera(lens, np.eye(3), np.zeros(3), width, height)
        [depth] = image.lengths(stated[0], 1)
        if depth >= distance:
            raise InputError(
                "the tags put the isocentre at or behind the detector; "
                "give this view a calibration file"
            )
        axes[0] *= np.sign(np.linalg.det(axes))
        return Camera(lens, axes, np.array([0, 0, depth]), width, height)


def is_mirrored(path: Path) -> bool | None:
    """Whether the frames are stored as seen from the detector; None if the tags do not tell."""
    with parsing(path):
        return _is_mirrored(run_images(path)[0])


def _is_mirrored(image: DicomImage) -> bool | None:
    if (axes := _axes(image)) is not None:
        return bool(np.linalg.det(axes) < 0)
    letters, beam = image.get("PatientOrientation"), _BEAMS.get(image.get("ViewPosition"))
    if letters is None or beam is None:
        return None
    handedness = np.linalg.det([*(_LPS[each[0]] for each in letters), beam])
    return bool(handedness < 0) if round(handedness) else None


def _principal_point(image: DicomImage) -> Floats:
    """Its row and column in the stored image.

    The isocentre's projection is stated on the whole detector, of which the image is a part that
    was binned, turned clockwise and then flipped (PS3.3 C.8.19.5 and C.8.11.4.1.1).
    """
    shape = np.array(image.pixels.shape)
    if image.get("PositionOfIsocenterProjection") is None:
        return np.asarray((shape - 1) / 2)
    turns = round(float(image.get("FieldOfViewRotation") or 0) / 90) % 4
    spacing = image.lengths("ImagerPixelSpacing", 2)
    if turns % 2:
        shape, spacing = shape[::-1], spacing[::-1]
    element = spacing
    origin: Floats = np.zeros(2)
    if image.get("DetectorElementSpacing") is not None:
        element = image.lengths("DetectorElementSpacing", 2)
    if image.get("FieldOfViewOrigin") is not None:
        origin = image.numbers("FieldOfViewOrigin", 2)
    elif image.get("PhysicalDetectorSize") is not None:  # An intensifier zooms about its centre.
        origin = (image.lengths("PhysicalDetectorSize", 2) - shape * spacing) / element / 2
    point = (image.numbers("PositionOfIsocenterProjection", 2) - origin + 0.5) * element / spacing
    if image.get("FieldOfViewOrigin") is None and not ((point > 0) & (point < shape)).all():
        raise InputError(
            "the tags state the isocentre's projection, but not where the image lies on the "
            "detector; give this view a calibration file"
        )
    for _ in range(turns):
        point, shape = np.array([point[1], shape[0] - point[0]]), shape[::-1]
    if image.get("FieldOfViewHorizontalFlip") == "YES":
        point[1] = shape[1] - point[1]
    return np.asarray(point - 0.5)


def _steady(images: list[DicomImage]) -> DicomImage:
    """The first image, after checking that the C-arm and its settings stay the same."""
    first = images[0]
    if first.get("PositionerMotion") == "DYNAMIC":
        raise InputError(
            "the arm moves during the run, so the tags give no one camera; "
            "give this view a calibration file"
        )
    for keyword, cause in _MUST_BE_ZERO.items():
        if np.array(first.get(keyword) or 0, float).any():
            raise InputError(f"{cause}, so the tags give no camera")
    for keyword, tolerance in _TOLERANCES.items():
        values = [value for image in images if (value := image.get(keyword)) is not None]
        if values and np.ptp(np.array(values, float), axis=0).max() > tolerance:
            raise InputError(f"{dictionary_description(keyword)} changes during the run")
    if any(image.get("PatientOrientation") != first.get("PatientOrientation") for image in images):
        raise InputError("Patient Orientation changes during the run")
    return first


def _axes(image: DicomImage) -> Floats | None:
    """Rows in LPS: along the stored rows, down the columns, and along the beam (PS3.3 C.8.7.5)."""
    if image.get("Modality") in RADIOGRAPHS:  # Their distance to the patient is to the table.
        return None
    letters = image.get("PatientOrientation")
    if letters is None or any(image.get(keyword) is None for keyword in _ANGLES):
        return None
    a, b = (np.radians(image.numbers(keyword, 1)[0]) for keyword in _ANGLES)
    beam = np.array([np.sin(a) * np.cos(b), -np.cos(a) * np.cos(b), np.sin(b)])
    across = np.array([np.cos(a), np.sin(a), 0])
    along = np.cross(beam, across)
    named = np.array([_LPS[each[0]] for each in letters])
    found = []
    for plane in np.array([across, along]), np.array([along, across]):
        agreement = (plane * named).sum(axis=1)
        if (abs(agreement) >= _NEARLY_LARGEST * abs(plane).max(axis=1)).all():
            found.append(np.vstack([plane * np.sign(agreement)[:, None], beam]))
    if len(found) != 1:
        raise InputError(
            "Patient Orientation does not agree with the positioner's angles; "
            "give this view a calibration file"
        )
    return found[0]
