"""`osteoshape landmarks`."""

from pathlib import Path
from typing import Annotated

from osteoshape.cli.console import messages, results
from osteoshape.cli.options import argument, option, output_option
from osteoshape.cli.shapes.shared import (
    Keep,
    Label,
    Mirror,
    SamePose,
    SkipMisfits,
    Vertices,
    label_value,
    showing_progress,
)
from osteoshape.io.files.atomic import atomic_folder
from osteoshape.shapes.options import CorrespondenceOptions


def landmarks(
    meshes: Annotated[
        list[Path], argument("MESH...", "Meshes or label maps of one bone, or folders.")
    ],
    placed: Annotated[
        list[Path], option("Landmarks on one specimen or more: a file, or a folder.", "PATH")
    ],
    output: Annotated[Path, output_option("DIR", "Where each specimen's markups go.")],
    label: Label = None,
    vertices: Vertices = CorrespondenceOptions.vertices,
    mirror: Mirror = CorrespondenceOptions.mirror,
    same_pose: SamePose = CorrespondenceOptions.same_pose,
    skip_misfits: SkipMisfits = CorrespondenceOptions.skip_misfits,
    keep: Keep = None,
) -> None:
    """Carry landmarks that were placed once to every specimen."""
    from osteoshape.workflows.shapes.landmarks import carry_landmarks

    options = CorrespondenceOptions(
        vertices, mirror, same_pose=same_pose, skip_misfits=skip_misfits, keep=keep or ()
    )
    # The folder is opened first, so that one which cannot be written is refused without a wait.
    with (
        atomic_folder(output, "landmarks") as staging,
        showing_progress("Carrying landmarks") as progress,
    ):
        carried = carry_landmarks(
            meshes, placed, options, label=label_value(label), progress=progress
        )
        carried.save(staging)
    for note in carried.record.decisions:
        messages.print(note)
    results.print(f"Wrote the landmarks of {len(carried.landmarks.names)} specimens to {output}")
