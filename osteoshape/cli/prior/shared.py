"""The arguments and messages that the `prior` commands share."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from osteoshape.cli.console import messages, results
from osteoshape.cli.options import argument, option, output_option
from osteoshape.io.files.atomic import atomic_folder, require_replaceable

if TYPE_CHECKING:
    from osteoshape.workflows.priors.prior import ShapePrior
    from osteoshape.workflows.priors.segmenting import LabelledImage


def automatic(text: str, metavar: str = "N") -> Any:
    return typer.Option(help=text, metavar=metavar, show_default="chosen from the examples")


PriorFile = Annotated[Path, argument("PRIOR.npz", "A prior that `prior learn` wrote.")]
NewPrior = Annotated[Path, output_option("PRIOR.npz", "The prior to write.")]
NewLabels = Annotated[Path, output_option("LABELS", "The label map to write.")]
NewPicture = Annotated[Path | None, option("Also draw the result on the image, as PNG.", "FILE")]
Background = Annotated[
    int | None, option("The value that marks background in scribbles, where 0 is unmarked.", "N")
]
Seed = Annotated[int, option("The random seed.")]


def title(value: int, name: str) -> str:
    return f"Label {value}" + ("" if name == str(value) else f" ({name})")


def announce(output: Path, prior: "ShapePrior") -> None:
    classes = ", ".join(title(*item) for item in prior.classes.items())
    results.print(f"The prior has {len(prior.field.offsets)} offsets. Its classes: {classes}.")
    if prior.edge_weight:
        results.print("Its potentials are in closed form, and it segments by belief propagation.")
    else:
        results.print("It was learnt by maximum likelihood, and segments by Gibbs sampling.")
    if prior.cell is not None:
        cell = " × ".join(f"{size:.3g}" for size in prior.cell[::-1])
        grey = "absolute" if prior.absolute else "relative to each image"
        results.print(f"Its cells measure {cell} mm, and grey values are {grey}.")
    results.print(f"Wrote {output}")


def save_result(
    found: "LabelledImage", output: Path, uncertainty: Path | None, picture: Path | None
) -> None:
    found.save(output, uncertainty=uncertainty, picture=picture)
    for value, name in found.classes.items():
        results.print(f"{title(value, name)}: {_amount(found, value)}")
    results.print(f"Wrote {', '.join(str(p) for p in (output, uncertainty, picture) if p)}")
    if found.remark:
        messages.print(f"{found.source}: {found.remark}")
    if not found.doubts:
        urge_a_look(picture)


def _amount(found: "LabelledImage", value: int) -> str:
    """A volume where there is one. A picture's pixels have no true size."""
    if not (count := int((found.labels == value).sum())):
        return "not found"
    if found.labels.ndim == 3:
        return f"{count * math.prod(found.image.spacing) / 1000:.4g} cm³"
    return f"{count / found.labels.size:.2%} of the image"


def urge_a_look(picture: Path | None) -> None:
    hint = f": see {picture}" if picture else ", for example with --picture"
    results.print(f"The checks miss some failures, so look at every result{hint}")


@contextmanager
def working(status: str, output: Path) -> Iterator[None]:
    """Show `status`, having first made sure that `output` can be written."""
    require_replaceable(output)
    with atomic_folder(output.parent), messages.status(status):
        yield
