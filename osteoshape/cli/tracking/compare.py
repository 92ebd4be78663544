"""`osteoshape compare`."""

from pathlib import Path
from typing import Annotated

from osteoshape.cli.console import results
from osteoshape.cli.options import argument, flag, option, output_option
from osteoshape.workflows.tracking.names import AGREEMENT, AGREEMENT_REPORT


def compare(
    first: Annotated[Path, argument("A.csv", "A table of poses, or of joint curves.")],
    second: Annotated[
        Path, argument("B.csv", "Poses of the same models in the same world, or curves.")
    ],
    output: Annotated[
        Path | None, output_option("DIR", f"Where {AGREEMENT} and its report go.")
    ] = None,
    trial: Annotated[
        Path | None, option("The trial file. With it, joint angles are compared too.", "FILE")
    ] = None,
    doubtful: Annotated[
        bool, flag("--doubtful", "Compare doubtful and filled frames too.")
    ] = False,
) -> None:
    """Compare two tracks: the bias and the limits of agreement of A − B."""
    from rich.table import Column, Table

    from osteoshape.kinematics.agreement import CURVE_FIGURES, FIGURES
    from osteoshape.workflows.tracking.comparison import compare_poses

    result = compare_poses(first, second, trial, doubtful=doubtful)
    for agreement in result.bones:
        table = Table("", *(Column(name, justify="right") for name in FIGURES), box=None)
        for quantity, figures in agreement.summary().items():
            table.add_row(quantity, *(f"{figure:z.3f}" for figure in figures))
        counts = f"{len(agreement.frames)} frames compared, {agreement.left_out} left out"
        results.print(f"{agreement.bone}: {counts}")
        results.print(table, "")
    for joint in dict.fromkeys(each.joint for each in result.joints):
        titles = (
            Column(name.removesuffix("_limit"), justify="right")
            for name in ("frames", *CURVE_FIGURES)
        )
        table = Table(Column(no_wrap=True), *titles, box=None, pad_edge=False, padding=(0, 0, 0, 1))
        for each in (each for each in result.joints if each.joint == joint):
            numbers = (f"{figure:z.3f}" for figure in each.summary().values())
            table.add_row(each.curve, str(len(each.frames)), *numbers)
        results.print(joint)
        results.print(table, "")
    results.print(result.note)
    if output:
        result.save(output)
        results.print(f"Wrote the tables beside {output / AGREEMENT_REPORT}")
