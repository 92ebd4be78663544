"""`osteoshape prior learn`."""

from pathlib import Path
from typing import Annotated

from osteoshape.cli.options import argument, flag, option
from osteoshape.cli.prior.shared import Background, NewPrior, Seed, announce, automatic, working
from osteoshape.gibbs.options import Intensity, LabelKind, Method, PriorOptions, Structure


def learn(
    labels: Annotated[list[Path], argument("LABELS...", "Label maps, or folders of them.")],
    output: NewPrior,
    images: Annotated[
        Path | None, option("A folder of their images, paired by name; or the one image.", "PATH")
    ] = None,
    method: Annotated[
        Method, option("Choose gibbs for the paper's own learner and sampler.")
    ] = PriorOptions.method,
    radius: Annotated[int, automatic("The longest offset, in cells.", "D")] = PriorOptions.radius,
    offsets: Annotated[int, automatic("How many offsets to keep.")] = PriorOptions.offsets,
    structure: Annotated[Structure, option("How the offsets are chosen.")] = PriorOptions.structure,
    parts: Annotated[
        int, automatic("How many layers each class is cut into.")
    ] = PriorOptions.parts,
    scale: Annotated[int, automatic("A cell's width in pixels.")] = PriorOptions.scale,
    label_kind: Annotated[
        LabelKind, option("Whether the values are classes, or number the objects of one.")
    ] = PriorOptions.label_kind,
    intensity: Annotated[
        Intensity, option("Whether grey values mean the same in every image.")
    ] = PriorOptions.intensity,
    scribbles: Annotated[bool, flag("--scribbles", "The labels are only scribbles.")] = False,
    background: Background = None,
    seed: Seed = PriorOptions.seed,
) -> None:
    """Learn shapes from label maps, and their appearance from images."""
    options = PriorOptions(
        radius=radius,
        offsets=offsets,
        structure=structure,
        parts=parts,
        scale=scale,
        label_kind=label_kind,
        intensity=intensity,
        seed=seed,
        method=method,
    )
    from osteoshape.workflows.priors.learning import learn_prior

    with working("Learning", output):
        prior = learn_prior(labels, images, options, scribbles=scribbles, background=background)
    prior.save(output)
    announce(output, prior)
