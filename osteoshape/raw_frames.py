"""From the files of a rig's grid, bead object and raw frames to those that a trial names."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError
from osteoshape.io.calibration import write_camera
from osteoshape.io.calibration.beads import UNITS, read_bead_units, read_beads, read_identified
from osteoshape.io.calibration.undistortion import (
    read_undistortion,
    undistorted,
    write_undistortion,
)
from osteoshape.io.files.atomic import atomic_folder
from osteoshape.io.files.reading import guards_inputs, naming
from osteoshape.io.files.tables import write_rows
from osteoshape.io.images.frames import open_frames
from osteoshape.io.images.stacks.tiff import write_stack
from osteoshape.report.rig import draw_bead_fit, draw_grid_fit
from osteoshape.rig.bead_fit import BeadFit
from osteoshape.rig.calibration import FoundBeads, fit_camera, match_beads
from osteoshape.rig.distortion import GridFit, fit_grid, rms
from osteoshape.rig.table import corrected_pixels, require_raw, resample

TABLE = "undistortion_LUT.csv"
GRID_PICTURE = "undistortion.png"
CAMERA = "camera.txt"
BEAD_ERRORS = "reprojection.csv"
BEAD_PICTURE = "reprojection.png"
UNCERTAINTY = "uncertainty.csv"
MAX_IMAGES = 10
_LEAST_DISTANCE_MM = 200
_MOST_AVERAGED = 16
_SURELY_RAW = 4  # A log likelihood ratio, which a corrected image reaches once in 400 at most.

Image = str | Path | Array
Identified = str | Path | Mapping[str, Floats]


@guards_inputs
def measure_distortion(grid: str | Path, folder: str | Path) -> GridFit:
    """Measure an image intensifier's distortion from its image of a perforated grid.

    Parameters
    ----------
    grid : str or Path
        One image, or a run of frames, which are averaged.
    folder : str or Path
        Gets the table, `undistortion_LUT.csv`, and a picture of the fit to check.

    Returns
    -------
    GridFit
        Its `table` (2, height, width) holds the raw pixel (u, v) that each corrected pixel shows.
        `summary()` gives the remaining error in pixels.

    Examples
    --------
    >>> fit = osteoshape.measure_distortion("rig/grid.tif", "camera1")
    >>> fit.table.shape
    (2, 512, 512)
    """
    grid, folder = Path(grid), Path(folder)
    image = _still(grid)
    with naming(grid):
        fit = fit_grid(image)
    with atomic_folder(folder, "undistort") as staging:
        write_undistortion(staging / TABLE, fit.table)
        draw_grid_fit(staging / GRID_PICTURE, image, fit)
    return fit


@guards_inputs
def correct_frames(frames: str | Path, table: str | Path | Floats, output: str | Path) -> int:
    """Remove an image intensifier's distortion from raw frames.

    Parameters
    ----------
    frames : str or Path
        A folder of images, or one multi-frame file.
    table : str, Path or (2, height, width) array
        The undistortion table, from `measure_distortion` or XMALab.
    output : str or Path
        The TIFF file to write.

    Returns
    -------
    int
        The number of frames.

    Examples
    --------
    >>> fit = osteoshape.measure_distortion("rig/grid.tif", "camera1")
    >>> osteoshape.correct_frames("rig/beads.tif", fit.table, "corrected.tif")
    1
    """
    frames, output = Path(frames), Path(output)
    table = table if isinstance(table, np.ndarray) else read_undistortion(Path(table))
    with naming(frames):
        raw = open_frames(frames)
        corrected = undistorted(raw, table)
    write_stack(output, corrected, raw.numbering, raw.times)
    return len(corrected)


@guards_inputs
def calibrate_camera(
    image: Image,
    beads: str | Path,
    identified: Identified,
    folder: str | Path,
    undistortion: str | Path | None = None,
    units: str | None = None,
    more_images: Sequence[tuple[Image, Identified]] = (),
) -> BeadFit:
    """Calibrate a camera from its image of an object with beads at known positions.

    Parameters
    ----------
    image : str, Path or (height, width) array
    beads : str or Path
        A table of every bead's name, x, y and z.
    identified : str, Path or dict of str to (2,) array
        The rough pixels (u, v) of four or more beads by name, before any `undistortion`.
    folder : str or Path
        Gets the calibration, `camera.txt`, its uncertainty, each bead's error, and a picture of
        each image's fit to check.
    undistortion : str or Path, optional
        The undistortion table, if `image` is raw.
    units : {"mm", "cm"}, optional
        The unit of the beads' positions, if the table's header gives none. Without either, they
        must be plausible as millimetres.
    more_images : list of (image, identified), optional
        This camera's images of the object in other poses, which fix the camera better. The world
        is where the object is in `image`.

    Returns
    -------
    BeadFit
        It has the `camera`, in mm, and the beads' `errors` (n,), in pixels. Its `uncertainty` has
        the standard deviations `focal` and `principal` (2,), in pixels, and `source` (3,) and
        `field_mm`, in mm.

    Examples
    --------
    >>> grid = osteoshape.measure_distortion("rig/grid.tif", "camera1")
    >>> fit = osteoshape.calibrate_camera(
    ...     "rig/beads.tif", "rig/beads.csv", "rig/identified.csv", "camera1",
    ...     undistortion="camera1/undistortion_LUT.csv",
    ... )
    >>> bool(np.median(fit.errors) < 0.5), fit.uncertainty.field_mm < 0.5
    (True, True)
    """
    if len(more_images) >= MAX_IMAGES:
        raise InputError(f"there are {len(more_images) + 1} images; give {MAX_IMAGES} at most")
    units, folder = _units(Path(beads), units), Path(folder)
    points = {name: at * UNITS[units or "mm"] for name, at in read_beads(Path(beads)).items()}
    table = read_undistortion(Path(undistortion)) if undistortion else None
    stills, found = [], []
    for number, (each, marked) in enumerate([(image, identified), *more_images], 1):
        pixels = marked if isinstance(marked, Mapping) else read_identified(Path(marked))
        raw = each.astype(np.float32) if isinstance(each, np.ndarray) else _still(Path(each))
        try:
            still, matched = _match(raw, points, pixels, table)
            if table is None and number == 1:
                _require_corrected(raw, points, pixels, matched, folder / TABLE)
        except InputError as error:
            name = f"image {number}" if isinstance(each, np.ndarray) else each
            raise InputError(f"{name}: {error}") from error
        stills.append(still)
        found.append(matched)
    fit = fit_camera(found)
    if units is None and fit.distance < _LEAST_DISTANCE_MM:
        raise InputError(
            f"{beads}: the source would be {fit.distance:.0f} mm from the beads, so their "
            "positions look like centimetres; give the units, cm or mm"
        )
    with atomic_folder(folder, "calibrate") as staging:
        write_camera(staging / CAMERA, fit.camera)
        write_rows(staging / UNCERTAINTY, _uncertainty_rows(fit))
        write_rows(staging / BEAD_ERRORS, _bead_rows(fit))
        for number, (still, own) in enumerate(zip(stills, [fit, *fit.more], strict=True), 1):
            picture = BEAD_PICTURE.replace(".", f"_{number}.") if number > 1 else BEAD_PICTURE
            draw_bead_fit(staging / picture, still, own, points)
    return fit


def _units(beads: Path, given: str | None) -> str | None:
    if given not in (None, "mm", "cm"):
        raise InputError(f"units must be mm or cm, not {given!r}")
    stated = read_bead_units(beads)
    if given and stated and given != stated:
        raise InputError(f"{beads}: its header says {stated}, not {given}; leave the units out")
    return given or stated


def _match(
    raw: Array, points: Mapping[str, Floats], pixels: Mapping[str, Floats], table: Floats | None
) -> tuple[Array, FoundBeads]:
    """The image without distortion, and the beads in it."""
    if table is None:
        return raw, match_beads(raw, points, pixels)
    require_raw(raw, table)
    still = resample(raw, table)
    return still, match_beads(still, points, _corrected(table, pixels))


def _require_corrected(
    image: Array,
    points: Mapping[str, Floats],
    pixels: Mapping[str, Floats],
    found: FoundBeads,
    table: Path,
) -> None:
    """Refuse a raw image whose table was forgotten. A slight distortion would pass for noise."""
    corrected = found
    with suppress(InputError):  # There is no table, or it is not for this image.
        corrected = _match(image, points, pixels, read_undistortion(table))[1]
    freedom = 2 * len(found.errors) - len(found.sighting.start.unknowns)
    if rms(found.errors) > rms(corrected.errors) * np.exp(_SURELY_RAW / freedom):
        raise InputError(
            f"the beads fit better through {table}, so this image is raw; "
            "give that table as the undistortion"
        )


def _still(path: Path) -> Array:
    """One image, or the mean of the middle frames of a run, where the exposure is steady."""
    frames = open_frames(path)
    first = max(0, (len(frames.recorded) - _MOST_AVERAGED) // 2)
    middle = [frames[frame] for frame in frames.recorded[first : first + _MOST_AVERAGED]]
    return np.asarray(np.mean(middle, axis=0, dtype=np.float32))


def _corrected(table: Floats, identified: Mapping[str, Floats]) -> dict[str, Floats]:
    pixels = corrected_pixels(table, np.reshape(list(identified.values()), (-1, 2)))
    for name, pixel in zip(identified, pixels, strict=True):
        if np.isnan(pixel).any():
            raise InputError(f"bead {name} is identified outside the area that the table corrects")
    return dict(zip(identified, pixels, strict=True))


def _uncertainty_rows(fit: BeadFit) -> list[list[str | float]]:
    names = ["focal_px", "principal_u_px", "principal_v_px", *(f"source_{a}_mm" for a in "xyz")]
    camera, sd = fit.camera, fit.uncertainty
    values = np.r_[camera.K[0, 0], camera.K[:2, 2], camera.source].round(4)
    spreads = np.r_[sd.focal, sd.principal, sd.source].round(4)
    rows = map(list, zip(names, values, spreads, strict=True))
    return [["quantity", "value", "sd"], *rows, ["ray_mm", np.nan, round(sd.field_mm, 4)]]


def _bead_rows(fit: BeadFit) -> list[list[str | float]]:
    rows: list[list[str | float]] = [
        ["bead", "status", "u", "v", "projected_u", "projected_v", "error_px", "image"]
    ]
    for image, own in enumerate([fit, *fit.more], 1):
        figures = np.column_stack([own.seen, own.projected, own.errors]).round(4)
        rows += [[n, "fitted", *each, image] for n, each in zip(own.names, figures, strict=True)]
        rows += [[name, why, *[np.nan] * 5, image] for name, why in own.left_out.items()]
    return rows
