"""The arguments that the commands which read specimens share."""

from pathlib import Path
from typing import Annotated

import typer

from osteoshape.shapes.problems import Policy

_PANEL = "Specimens"

Inputs = Annotated[
    list[Path],
    typer.Argument(
        metavar="INPUT...", help="Landmark files, meshes or label maps, or folders of them."
    ),
]
Covariates = Annotated[
    Path | None,
    typer.Option(
        metavar="CSV", help="A table with a row for each specimen's name.", rich_help_panel=_PANEL
    ),
]
Missing = Annotated[
    Policy,
    typer.Option(help="What to do about missing or faulty landmarks.", rich_help_panel=_PANEL),
]
Label = Annotated[
    str | None,
    typer.Option(help="The bone's value or segment name, in label maps.", rich_help_panel=_PANEL),
]


def label_value(label: str | None) -> int | str | None:
    return int(label) if label is not None and label.isdecimal() else label
