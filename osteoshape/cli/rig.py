"""`osteoshape undistort`, `calibrate` and `convert-calibration`."""

from pathlib import Path
from typing import Annotated, Literal

from osteoshape.cli.console import results
from osteoshape.cli.options import argument, flag, option, output_option
from osteoshape.errors import InputError
from osteoshape.io.files.atomic import atomic_folder
from osteoshape.io.files.reading import guarding_inputs

FRAMES = "frames_UND.tif"


def undistort(
    grid: Annotated[
        Path, argument("GRID", "An image of a perforated grid, or an XMALab table (_LUT.csv).")
    ],
    output: Annotated[Path, output_option("DIR", "A folder for this camera.")],
    frames: Annotated[Path | None, option(f"Raw frames to correct, into {FRAMES}.", "PATH")] = None,
) -> None:
    """Measure an image intensifier's distortion, and correct frames."""
    from osteoshape.raw_frames import (
        CAMERA,
        GRID_PICTURE,
        TABLE,
        correct_frames,
        measure_distortion,
    )

    is_table = grid.suffix.lower() == ".csv"
    if not is_table:
        fit = measure_distortion(grid, output)
        results.print(fit.summary())
        results.print(f"Wrote {output / TABLE} and {output / GRID_PICTURE}")
        for made in [CAMERA] if frames else [CAMERA, FRAMES]:
            if (output / made).exists():
                results.print(f"{output / made} is older than this table: make it again.")
    elif not frames:
        raise InputError(f"{grid}: this is a table already; give --frames to correct with it")
    if frames:
        with guarding_inputs(), atomic_folder(output, "corrected frames") as staging:
            count = correct_frames(frames, grid if is_table else fit.table, staging / FRAMES)
        results.print(f"Wrote {output / FRAMES} (frames: {count})")


def calibrate(
    image: Annotated[Path, argument("IMAGE", "An image of the bead object.")],
    beads: Annotated[Path, argument("BEADS.csv", "Every bead's position: name, x, y, z.")],
    identified: Annotated[
        Path,
        argument("IDENTIFIED.csv", "The rough pixel positions of four or more beads: name, u, v."),
    ],
    output: Annotated[Path, output_option("DIR", "A folder for this camera.")],
    undistortion: Annotated[
        Path | None, option("The undistortion table, if IMAGE is raw.", "LUT.csv")
    ] = None,
    units: Annotated[str | None, option("The unit of the beads' positions.", "mm|cm")] = None,
    more: Annotated[
        list[Path] | None,
        argument("[IMAGE IDENTIFIED.csv]...", "Further images, of the object in other poses."),
    ] = None,
) -> None:
    """Calibrate a camera from its images of an object with beads at known positions."""
    from osteoshape.raw_frames import (
        BEAD_ERRORS,
        BEAD_PICTURE,
        CAMERA,
        UNCERTAINTY,
        calibrate_camera,
    )

    more = more or []
    if len(more) % 2:
        raise InputError("each further image needs its own table of identified beads after it")
    pairs = list(zip(more[::2], more[1::2], strict=True))
    fit = calibrate_camera(image, beads, identified, output, undistortion, units, pairs)
    results.print(fit.summary())
    results.print(f"Wrote {output / CAMERA}, with {UNCERTAINTY}, {BEAD_ERRORS} and {BEAD_PICTURE}")


def convert_calibration(
    path: Annotated[Path, argument("CALIBRATION", "A calibration, in any supported format.")],
    output: Annotated[Path, output_option("FILE", "The file to write.")],
    to: Annotated[
        Literal["mayacam2", "mayacam1", "dlt", "vtk", "jointtrack", "krt"],
        option("The format to write."),
    ] = "mayacam2",
    image_size: Annotated[
        tuple[int, int] | None,
        option("The image size in pixels, if the file does not state it.", "WIDTH HEIGHT"),
    ] = None,
    units: Annotated[
        Literal["mm", "cm", "m"] | None, option("The unit of the input. The output is in mm.")
    ] = None,
    dlt_column: Annotated[
        int | None, option("Which camera of a DLT file to read, counted from 1.")
    ] = None,
    dlt_origin: Annotated[
        Literal["bottom-left-1", "bottom-left-0", "top-left-1", "top-left-0"] | None,
        option("Where a DLT file counts pixels from. XMALab's bottom-left-1 is the default."),
    ] = None,
    mirrored: Annotated[bool, flag("--mirrored", "The input is a DLT of mirrored frames.")] = False,
    pixel_size: Annotated[
        float | None, option("The pixel size at the detector in mm, which jointtrack needs.")
    ] = None,
) -> None:
    """Write a camera's calibration in another format, if that format can express it."""
    from osteoshape.workflows.calibration import convert_calibration

    camera = convert_calibration(
        path,
        output,
        to,
        image_size=image_size,
        pixel_mm=pixel_size,
        units=units,
        dlt_column=dlt_column,
        dlt_origin=dlt_origin,
        mirrored=mirrored,
    )
    size = f"{camera.width} × {camera.height} pixels"
    source = ", ".join(f"{round(value, 2) + 0:.2f}" for value in camera.source)
    results.print(f"{size}, focal length {camera.K[0, 0]:.1f} pixels, source at ({source}) mm")
    if mirrored:
        results.print("The frames still need 'mirrored = true' in the trial.")
    results.print(f"Wrote {output}")
