"""One view from its files: the one place where a view's settings are applied."""

import logging
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.io.calibration import Calibration, read_calibration
from osteoshape.io.calibration.model import Size
from osteoshape.io.calibration.undistortion import read_undistortion
from osteoshape.io.files.folders import is_dicom
from osteoshape.io.files.reading import naming
from osteoshape.io.images.frames import VIDEO, Frames, open_frames
from osteoshape.io.trials.outlines import open_outlines
from osteoshape.io.trials.view_corrections import mirror_view, undistort_view
from osteoshape.registration.trial import View
from osteoshape.rig.lens import lens_table

_NAMED_UNDISTORTED = re.compile(r"(?<![A-Z])UND(?![A-Z])|(?i:undistorted)")
_RIM = 0.1


@dataclass(frozen=True)
class ViewSettings:
    """The optional keys of a trial's view. With None, the files decide.

    Attributes:
        units: Of the calibration's lengths: mm, cm or m.
        mirrored: The frames must be flipped left to right to show what the source sees.
        undistortion: An XMALab table that corrects the frames.
        table_mirrored: That table was made from flipped frames.
        undistorted: The frames are already corrected, so the lens model is left out.
        image_size: The width and height that the calibration was made for.
        dlt_column: The camera in a file of DLT coefficients, from 1.
        dlt_origin: The corner, and the number, from which those count pixels.
        numbering: How the frames' numbers are read: "names", "negative" or "order".
    """

    units: str | None = None
    mirrored: bool | None = None
    undistortion: Path | None = None
    table_mirrored: bool | None = None
    undistorted: bool | None = None
    image_size: Size | None = None
    dlt_column: int | None = None
    dlt_origin: str | None = None
    numbering: str | None = None


def read_view(
    calibration: Path,
    frames: Path,
    *,
    outlines: Mapping[str, Path] | None = None,
    anonymous_name: str = "view",
    **settings: Any,
) -> View:
    """A view whose frames suit its pinhole camera. `settings` are those of `ViewSettings`.

    `calibration` may be DICOM, for its nominal camera. `outlines`, by bone, are drawn on the
    frames as they are stored. DICOM frames are called `anonymous_name`, others by their own.
    """
    chosen = ViewSettings(**settings)
    stored = open_frames(frames, numbering=chosen.numbering)
    found, chosen = _calibration_for(calibration, chosen, stored.shape, frames.name)
    traced = {bone: open_outlines(p, stored, found.camera) for bone, p in (outlines or {}).items()}
    view = replace(stored_view(frames, stored, found.camera, anonymous_name), outlines=traced)
    names = [frames.name, *(file.name for file in list(stored.files.values())[:1])]
    with naming(frames):
        return _corrected(view, found.lens, chosen, names)


def stored_view(path: Path, frames: Frames, camera: Camera, anonymous_name: str = "view") -> View:
    """The frames as they are stored, with the numbers and times that their files state."""
    clinical = is_dicom(path)
    # The name reaches the report, and the folders above it may be named after a patient.
    name = anonymous_name if clinical else path.name or anonymous_name
    log = logging.getLogger(__name__)
    if missing := frames.numbering.missing:
        log.warning(
            "%s lacks %d of its %d frames, first frame %d. They are kept as gaps.",
            *(name, len(missing), len(frames), missing[0]),
        )
    if path.suffix.lower() in VIDEO and frames.times is not None and len(frames) > 1:
        log.info(
            "%s plays at %.5g frames a second. The trial's 'rate', if it has one, overrules that.",
            *(name, (len(frames) - 1) / frames.times[-1]),
        )
    view = View(camera, frames, name=name, clinical=clinical, numbering=frames.numbering)
    return replace(view, times=frames.times, clock=frames.clock)


def calibrated_view(calibration: Path, frames: Sequence[Array], name: str, **settings: Any) -> View:
    """`read_view` for frames that are in memory."""
    found, chosen = _calibration_for(calibration, ViewSettings(**settings), frames[0].shape, name)
    return _corrected(View(found.camera, frames, name=name), found.lens, chosen, [name])


def _calibration_for(
    path: Path, chosen: ViewSettings, shape: tuple[int, ...], frames_name: str
) -> tuple[Calibration, ViewSettings]:
    height, width = shape
    with naming(path):
        found, chosen = _calibration(path, chosen, chosen.image_size or (width, height))
        _require_size(found, (width, height), chosen.image_size, frames_name)
    return found, chosen


def _calibration(path: Path, chosen: ViewSettings, size: Size) -> tuple[Calibration, ViewSettings]:
    if not is_dicom(path):
        return read_calibration(
            path,
            size,
            units=chosen.units,
            dlt_column=chosen.dlt_column,
            dlt_origin=chosen.dlt_origin,
            mirrored=bool(chosen.mirrored),
        ), chosen
    from osteoshape.io.images.dicom import is_mirrored, nominal_camera

    camera = nominal_camera(path, chosen.mirrored)
    if chosen.units not in (None, "mm"):
        raise InputError("DICOM is always in millimetres; leave 'units' out")
    mirrored = is_mirrored(path) if chosen.mirrored is None else chosen.mirrored
    if mirrored is None:
        raise InputError(
            "the tags do not tell whether the frames are as seen from the detector, in which a "
            "left bone fits as a right one: set 'mirrored' to true if so, or else to false"
        )
    return Calibration(camera), replace(chosen, mirrored=mirrored)


def _require_size(found: Calibration, size: Size, stated: Size | None, name: str) -> None:
    camera = found.camera
    for width, height in (camera.width, camera.height), stated or size:
        if (width, height) != size:
            raise InputError(
                f"the frames in {name} have {size[0]} × {size[1]} pixels, but the calibration is "
                f"for {width} × {height}"
            )
    if not (found.sized or stated or _is_aimed_at_the_image(camera)):
        raise InputError(
            f"its principal point ({camera.K[0, 2]:.0f}, {camera.K[1, 2]:.0f}) is at or beyond the "
            f"rim of frames of {size[0]} × {size[1]} pixels, so it may be for another size: "
            "give the size that it was made for as 'image_size'"
        )


def _is_aimed_at_the_image(camera: Camera) -> bool:
    shares = camera.K[:2, 2] / (camera.width, camera.height)
    return bool((abs(shares - 0.5) < 0.5 - _RIM).all())


def _require_one_correction(chosen: ViewSettings, names: list[str]) -> None:
    if chosen.undistorted and chosen.undistortion:
        raise InputError(
            "frames that are 'undistorted' take no 'undistortion' table; leave one of the two out"
        )
    if chosen.undistorted is None and any(map(_NAMED_UNDISTORTED.search, names)):
        raise InputError(
            "the frames are named as if already undistorted, and would be corrected twice: "
            "set 'undistorted' to true if they are, or else to false"
        )
    if chosen.mirrored and chosen.undistortion and chosen.table_mirrored is None:
        raise InputError(
            "set 'table_mirrored' to true if the undistortion table was made from flipped "
            "frames, or to false if from frames as they are stored"
        )


def _corrected(view: View, lens: tuple[float, ...], chosen: ViewSettings, names: list[str]) -> View:
    if chosen.undistortion or lens:
        _require_one_correction(chosen, names)
    flip_first = bool(chosen.undistortion and chosen.table_mirrored)
    if flip_first:
        view = mirror_view(view)
    if chosen.undistortion:
        with naming(chosen.undistortion):
            view = undistort_view(view, read_undistortion(chosen.undistortion))
    if bool(chosen.mirrored) != flip_first:
        view = mirror_view(view)
    if lens and not chosen.undistorted:
        view = undistort_view(view, lens_table(view.camera, lens))
    return view


def times_at_rate(view: View, rate: float) -> Floats:
    """Each frame's seconds from the first. Picked frames lie as far apart as their numbers."""
    if not 0 < rate < math.inf:
        raise InputError("'rate' must be above 0 frames a second")
    counts = np.array(view.numbering.picked or range(len(view.frames)), float)
    return np.asarray((counts - counts[0]) / rate)
