"""`osteoshape model`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from osteoshape.cli.console import results
from osteoshape.cli.options import argument, flag, option, output_option
from osteoshape.cli.shapes.shared import (
    Bones,
    FirstSide,
    Keep,
    Label,
    LeaveOut,
    Mirror,
    SamePose,
    SkipMisfits,
    Surfaces,
    Vertices,
    label_value,
    showing_progress,
)
from osteoshape.io.files.atomic import atomic_folder
from osteoshape.shapes.options import CorrespondenceOptions

if TYPE_CHECKING:
    from osteoshape.workflows.shapes.model import ShapeModelResult

_SHOWN_COUNTS = (1, 2, 3, 5, 10, 20)


def model(
    meshes: Annotated[
        list[Path], argument("MESH...", "Meshes or label maps of one bone, or folders.")
    ],
    output: Annotated[Path, output_option("MODEL.npz", "Where the model goes.")],
    surfaces: Surfaces = None,
    label: Label = None,
    bone: Bones = None,
    vertices: Vertices = CorrespondenceOptions.vertices,
    mirror: Mirror = CorrespondenceOptions.mirror,
    first_side: FirstSide = CorrespondenceOptions.first_side,
    same_pose: SamePose = CorrespondenceOptions.same_pose,
    skip_misfits: SkipMisfits = CorrespondenceOptions.skip_misfits,
    keep: Keep = None,
    leave_out: LeaveOut = None,
    opposite_side: Annotated[
        bool, flag("--opposite-side", "Model the side opposite to the first specimen.")
    ] = CorrespondenceOptions.opposite_side,
    threads: Annotated[
        int, option("How many threads to use; 0 is one for each core. The result is the same.")
    ] = CorrespondenceOptions.threads,
) -> None:
    """Build a shape model that keeps size, for tracking without a CT."""
    from osteoshape.workflows.shapes.model import build_shape_model, model_path

    options = CorrespondenceOptions(
        vertices,
        mirror,
        opposite_side,
        first_side,
        same_pose,
        skip_misfits,
        threads,
        keep or (),
        leave_out or (),
    )
    name = model_path(output).name
    # The folders are opened first, so that one which cannot be written is refused without a wait.
    with (
        atomic_folder(output.parent) as staging,
        atomic_folder(surfaces, "surfaces") if surfaces else nullcontext() as staged_surfaces,
        showing_progress("Building the model") as progress,
    ):
        built = build_shape_model(
            meshes, options, label=label_value(label), bones=bone or (), progress=progress
        )
        built.save(staging / name, staged_surfaces)
    _print_summary(built)
    if built.specimens.fits:
        results.print(f"Look at each specimen's fit in {output.with_suffix('.fits.html')}")
    results.print(f"Wrote {output}" + (f" and the meshes in {surfaces}" if surfaces else ""))


def _print_summary(built: "ShapeModelResult") -> None:
    quality = built.quality
    results.print(f"{len(built.aligned.names)} specimens of {len(built.model.mean)} points.")
    for note in built.record.decisions:
        results.print(note)
    results.print("components  compactness  generalisation  specificity")
    most = len(quality.compactness)
    for count in (*(each for each in _SHOWN_COUNTS if each < most), most):
        results.print(
            f"{count:10}  {quality.compactness[count - 1]:11.1%}  "
            f"{quality.generalisation[count - 1]:11.2f} mm  "
            f"{quality.specificity[count - 1]:8.2f} mm"
        )
