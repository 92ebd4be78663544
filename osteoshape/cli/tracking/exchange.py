"""`osteoshape export` and `osteoshape import`."""

from pathlib import Path
from typing import Annotated, Literal

from osteoshape.cli.console import results
from osteoshape.cli.options import argument, flag, option, output_option
from osteoshape.cli.tracking.track import show_progress
from osteoshape.errors import InputError

_Trial = Annotated[Path, argument("TRIAL", "A TOML or Autoscoper .cfg trial.")]
_Centimetres = Annotated[
    bool | None, flag("--cm/--mm", "The unit of a .tra or .csv; by default that of a .cfg, or mm.")
]
_UNIT_MM = {None: None, True: 10, False: 1}


def export(
    trial_path: _Trial,
    poses: Annotated[Path, argument("POSES.csv", "Its poses.csv or smoothed.csv.")],
    to: Annotated[Literal["tra", "jts", "jtak", "slicer", "mot"], option("The format to write.")],
    output: Annotated[Path, output_option("DIR", "Where the files go.")],
    rate: Annotated[
        float | None, option("Frames a second, for mot, if the frames have no times.")
    ] = None,
    doubtful: Annotated[
        bool, flag("--doubtful", "Write doubtful poses too, and say so in the file names.")
    ] = False,
    centimetres: _Centimetres = None,
) -> None:
    """Write poses for Autoscoper, JointTrack or Slicer, or joint angles for OpenSim."""
    from osteoshape.workflows.tracking.reading import read_tracking

    result = read_tracking(trial_path, poses)
    done = result.export(output, to, rate=rate, doubtful=doubtful, unit_mm=_UNIT_MM[centimetres])
    for note in done.notes:
        results.print(note)
    results.print(f"Wrote {', '.join(done.files)} in {output}")


def import_(
    trial_path: _Trial,
    files: Annotated[
        list[Path], argument("FILE...", ".tra, .jts or .jtak files, or XMALab's .csv.")
    ],
    output: Annotated[Path, output_option("POSES.csv", "The table to write.")],
    bone: Annotated[
        list[str] | None,
        option("The bone of each file in turn; by default the one its name ends in."),
    ] = None,
    angles: Annotated[
        Literal["degrees", "radians"] | None, option("The unit of angles in a .tra of six numbers.")
    ] = None,
    centimetres: _Centimetres = None,
) -> None:
    """Check Autoscoper's, JointTrack's or XMALab's poses against the frames, and tabulate them."""
    from osteoshape.workflows.tracking.reading import import_tracking

    if output.suffix.lower() != ".csv":
        raise InputError(f"{output}: the table's name must end in .csv")
    result = import_tracking(
        trial_path,
        files,
        bone,
        unit_mm=_UNIT_MM[centimetres],
        angles=angles,
        progress=show_progress,
    )
    result.save_poses(output)
    results.print(*result.notes, f"Wrote {output}", sep="\n")
