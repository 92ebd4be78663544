"""`osteoshape kinematics`."""

from pathlib import Path
from typing import Annotated

from osteoshape.cli.console import results
from osteoshape.cli.options import argument, flag, option, output_option
from osteoshape.io.files.reading import naming
from osteoshape.workflows.tracking.names import KINEMATICS, KINEMATICS_REPORT


def kinematics(
    trial_path: Annotated[Path, argument("TRIAL", "The trial file that was tracked.")],
    poses: Annotated[Path, argument("POSES.csv", "Its poses.csv or smoothed.csv.")],
    output: Annotated[Path, output_option("DIR", f"Where {KINEMATICS} and its report go.")],
    reference: Annotated[
        str | None, option("Measure against this bone, in place of the trial's joints.", "BONE")
    ] = None,
    moving: Annotated[
        list[str] | None, option("A bone to measure against it; by default all others.", "BONE")
    ] = None,
    cutoff: Annotated[
        float | None, option("Low-pass filter the poses first, with this cut-off.", "HZ")
    ] = None,
    zero: Annotated[
        str | None, option("Make the curves zero in a static trial's poses, or the CT.", "CSV|ct")
    ] = None,
    mechanical_axes: Annotated[
        bool, flag("--mechanical-axes", "Take the long axes through the real hip and ankle.")
    ] = False,
    contact: Annotated[bool, flag("--contact", "Map the joint space of every joint.")] = False,
    helical_axes: Annotated[bool, flag("--helical-axes", "Find the helical axes.")] = False,
) -> None:
    """Compute joint angles from a table of poses, without tracking again."""
    from osteoshape.workflows.tracking.reading import read_tracking

    result = read_tracking(trial_path, poses)
    asked = {"mechanical_axes": mechanical_axes, "contact": contact, "helical_axes": helical_axes}
    result = result.with_joints(zero=zero, **{key: True for key in asked if asked[key]})
    with naming(trial_path):
        result = result if cutoff is None else result.smoothed(cutoff)
        motion = result.kinematics(reference, moving)
        motion.save(output)
    results.print(*motion.summary(), sep="\n")
    results.print(f"Wrote {output / KINEMATICS} and {output / KINEMATICS_REPORT}")
