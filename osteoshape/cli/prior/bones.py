"""`osteoshape prior bones` and `finish`."""

import re
from pathlib import Path
from typing import Annotated

from osteoshape.cli.options import argument, option
from osteoshape.cli.prior.shared import Background, NewLabels, NewPicture, save_result, working
from osteoshape.errors import InputError

Scan = Annotated[Path, argument("CT", "A volume or a DICOM series, in Hounsfield units.")]
Doubted = Annotated[Path | None, option("Also write a map of the doubtful places.", "FILE")]
Names = Annotated[
    list[str] | None,
    option("A label's name, such as femur=1. The knee's bones then get their models.", "NAME=N"),
]


def bones(
    ct: Scan,
    scribbles: Annotated[Path, argument("SCRIBBLES", "A stroke or a click in each bone.")],
    output: NewLabels,
    background: Background = None,
    name: Names = None,
    picture: NewPicture = None,
    uncertainty: Doubted = None,
) -> None:
    """Segment the bones that strokes mark in a CT, with no prior."""
    from osteoshape.workflows.priors.bones import segment_bones
    from osteoshape.workflows.priors.segmenting import check_outputs

    check_outputs(output, uncertainty, picture, placed=True)
    with working("Segmenting", output):
        found = segment_bones(ct, scribbles, background=background, names=_values(name))
    save_result(found, output, uncertainty, picture)


def finish(
    ct: Scan,
    labels: Annotated[Path, argument("ROUGH", "A label map of bones, from anywhere.")],
    output: NewLabels,
    name: Names = None,
    picture: NewPicture = None,
    uncertainty: Doubted = None,
) -> None:
    """Make rough labels into solid bones whose borders lie on the cortex."""
    from osteoshape.workflows.priors.bones import finish_bones
    from osteoshape.workflows.priors.segmenting import check_outputs

    check_outputs(output, uncertainty, picture, placed=True)
    with working("Finishing", output):
        found = finish_bones(ct, labels, names=_values(name))
    save_result(found, output, uncertainty, picture)


def _values(names: list[str] | None) -> dict[str, int]:
    values = {}
    for text in names or []:
        if not (found := re.fullmatch(r"(.+)=([1-9][0-9]*)", text)):
            raise InputError(f"--name takes a name and its label, such as femur=1, not {text!r}")
        if found[1] in values:
            raise InputError(f"two labels are named {found[1]}; add the side, as in left_femur")
        values[found[1]] = int(found[2])
    return values
