"""`osteoshape convert-calibration`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from osteoshape.cli.console import results
from osteoshape.errors import InputError


def convert_calibration(
    path: Annotated[Path, typer.Argument(metavar="CALIBRATION", help="In any format read.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")
    ],
    to: Annotated[
        Literal["mayacam2", "mayacam1", "dlt", "vtk", "jointtrack", "krt"],
        typer.Option(help="The format to write."),
    ] = "mayacam2",
    image_size: Annotated[
        tuple[int, int] | None,
        typer.Option(metavar="WIDTH HEIGHT", help="In pixels, if the file does not state it."),
    ] = None,
    units: Annotated[
        Literal["mm", "cm", "m"] | None, typer.Option(help="Of the input; the output is in mm.")
    ] = None,
    dlt_column: Annotated[int | None, typer.Option(help="The input's camera, from 1.")] = None,
    dlt_origin: Annotated[
        Literal["bottom-left-1", "bottom-left-0", "top-left-1", "top-left-0"] | None,
        typer.Option(help="Where the input counts pixels from; by default as XMALab, the first."),
    ] = None,
    mirrored: Annotated[
        bool, typer.Option("--mirrored", help="The input is a DLT of mirrored frames.")
    ] = False,
    pixel_size: Annotated[
        float | None, typer.Option(help="At the detector, in mm, to write jointtrack.")
    ] = None,
) -> None:
    """Write a camera's calibration in another format, if that format can express it."""
    from osteoshape.io.calibration import read_calibration, write_camera

    if output.exists() and path.exists() and output.samefile(path):
        raise InputError(f"{output}: this is the input; choose another name")
    found = read_calibration(
        path,
        image_size,
        units=units,
        dlt_column=dlt_column,
        dlt_origin=dlt_origin,
        mirrored=mirrored,
    )
    camera = found.camera
    size = f"{camera.width} × {camera.height} pixels"
    if image_size not in (None, (camera.width, camera.height)):
        raise InputError(f"{path}: it is for {size}, and --image-size does not rescale it")
    write_camera(output, camera, to, lens=found.lens, pixel_mm=pixel_size)
    source = ", ".join(f"{round(value, 2) + 0:.2f}" for value in camera.source)
    results.print(f"{size}, focal length {camera.K[0, 0]:.1f} pixels, source at ({source}) mm")
    if mirrored:
        results.print("The frames still need 'mirrored = true' in the trial.")
    results.print(f"Wrote {output}")
