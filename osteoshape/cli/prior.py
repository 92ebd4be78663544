"""`osteoshape prior`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from osteoshape.cli.console import messages, results
from osteoshape.errors import InputError
from osteoshape.gibbs.options import Intensity, LabelKind, PriorOptions, SegmentOptions, Structure
from osteoshape.io.atomic import atomic_file
from osteoshape.io.reading import naming

if TYPE_CHECKING:
    from osteoshape.gibbs.prior import Prior

prior = typer.Typer(no_args_is_help=True, help="Learn shapes from examples, and segment with them.")


def _option(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar)


def _automatic(text: str, metavar: str = "N") -> Any:
    return typer.Option(help=text, metavar=metavar, show_default="chosen from the examples")


PriorFile = Annotated[Path, typer.Argument(metavar="PRIOR.npz", help="From `prior learn`.")]
NewPrior = Annotated[
    Path, typer.Option("--output", "-o", metavar="PRIOR.npz", help="The prior to write.")
]
NewLabels = Annotated[
    Path, typer.Option("--output", "-o", metavar="LABELS", help="The label map to write.")
]
Background = Annotated[
    int | None, _option("The value that marks background in scribbles, where 0 is unmarked.", "N")
]
Seed = Annotated[int, _option("Decides every random choice.")]


@prior.command()
def learn(
    labels: Annotated[
        list[Path], typer.Argument(metavar="LABELS...", help="Label maps, or folders of them.")
    ],
    output: NewPrior,
    images: Annotated[Path | None, _option("Their images, paired by name.", "DIR")] = None,
    radius: Annotated[int, _automatic("The longest offset, in cells.", "D")] = PriorOptions.radius,
    offsets: Annotated[int, _automatic("How many offsets to keep.")] = PriorOptions.offsets,
    structure: Annotated[Structure, _option("How they are chosen.")] = PriorOptions.structure,
    parts: Annotated[int, _automatic("Layers in each class.")] = PriorOptions.parts,
    scale: Annotated[int, _automatic("A cell's width in pixels.")] = PriorOptions.scale,
    label_kind: Annotated[
        LabelKind, _option("Whether the values are classes, or number the objects of one.")
    ] = PriorOptions.label_kind,
    intensity: Annotated[
        Intensity, _option("Whether grey values mean the same in every image.")
    ] = PriorOptions.intensity,
    scribbles: Annotated[
        bool, typer.Option("--scribbles", help="The labels are only scribbles.")
    ] = False,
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
    )
    _check_background(background, scribbles)
    from osteoshape.gibbs.marks import BACKGROUND, with_names
    from osteoshape.gibbs.train import learn_prior
    from osteoshape.io.label_rasters import LabelReader, image_of, list_images
    from osteoshape.io.priors import write_prior
    from osteoshape.io.rasters import read_raster

    files, reader = list_images(labels), LabelReader()
    sources = [image_of(file, images) for file in files] if images else []
    _require_apart([output], [*files, *sources])
    maps, pictures = [], []
    for number, file in enumerate(files):
        image = read_raster(sources[number]) if sources else None
        if image:
            with naming(sources[number]):
                pictures.append(image.picture)
        maps.append(
            reader.scribbles(file, image, background) if scribbles else reader.labels(file, image)
        )
    with atomic_file(output) as staged, messages.status("Learning"), naming(_common(labels)):
        if not any((each == BACKGROUND).any() for each in maps) and scribbles:
            raise InputError("no scribble marks the background; give its value with --background")
        learned = with_names(learn_prior(maps, pictures or None, options, scribbles), reader.values)
        write_prior(staged, learned)
    _announce(output, learned)


@prior.command()
def segment(
    prior_file: PriorFile,
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="One picture or volume.")],
    output: NewLabels,
    uncertainty: Annotated[
        Path | None, _option("Also write the probability that each label is wrong.", "FILE")
    ] = None,
    scribbles: Annotated[Path | None, _option("Labels that the result obeys.", "FILE")] = None,
    background: Background = None,
    sweeps: Annotated[int, _option("Of the sampler.")] = SegmentOptions.sweeps,
    prior_weight: Annotated[
        float, _option("Multiplies the potentials.")
    ] = SegmentOptions.prior_weight,
    seed: Seed = SegmentOptions.seed,
) -> None:
    """Segment an image. The result has the image's size, origin, spacing and directions."""
    options = SegmentOptions(sweeps=sweeps, prior_weight=prior_weight, seed=seed)
    _check_background(background, scribbles is not None)
    from osteoshape.gibbs.marks import class_names
    from osteoshape.gibbs.segment import segment as segment_image
    from osteoshape.io.label_rasters import LabelReader
    from osteoshape.io.priors import read_prior
    from osteoshape.io.rasters import read_raster, require_writable, write_raster

    outputs = [output, uncertainty] if uncertainty else [output]
    _require_apart(outputs, [prior_file, image, *([scribbles] if scribbles else [])])
    model, raster = read_prior(prior_file), read_raster(image)
    for path in outputs:
        require_writable(path, raster.placed)
    names = class_names(model)
    reader = LabelReader({name: value for value, name in names.items()})
    marks = reader.scribbles(scribbles, raster, background) if scribbles else None
    with atomic_file(output) as staged, messages.status("Segmenting"):
        with naming(image):
            found = segment_image(model, raster.picture, options, marks)
        write_raster(staged, raster.holding(found.labels))
        if uncertainty:
            write_raster(uncertainty, raster.holding(found.uncertainty))
    for value, name in names.items():
        results.print(f"{_title(value, name)}: {(found.labels == value).mean():.1%} of the image")
    results.print(f"Wrote {' and '.join(map(str, outputs))}")


@prior.command()
def sample(
    prior_file: PriorFile,
    output: NewLabels,
    size: Annotated[
        str | None, _option("Width, height and, for a volume, slices: 128x96 or 64x64x40.", "SIZE")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Draw labels from the prior alone, one pixel to a cell, to see what it has learned."""
    from osteoshape.gibbs.marks import sample_caption, sample_shape
    from osteoshape.gibbs.reuse import sample_prior
    from osteoshape.io.priors import read_prior
    from osteoshape.io.rasters import Raster, require_writable, write_raster

    model = read_prior(prior_file)
    shape = sample_shape(model, size)
    require_writable(output, placed=len(shape) == 3)
    with messages.status("Sampling"):
        labels = sample_prior(model, shape, PriorOptions(seed=seed).seed)
    write_raster(output, Raster.of(labels, model.cell))
    results.print(f"{sample_caption(model)}\nWrote {output}")


@prior.command()
def relearn(
    prior_file: PriorFile,
    image: Annotated[
        Path, typer.Argument(metavar="IMAGE", help="One picture or volume, unlabelled.")
    ],
    output: NewPrior,
    seed: Seed = 0,
) -> None:
    """Keep a prior's shapes, and learn from an image what they look like there."""
    from osteoshape.gibbs.reuse import relearn_appearance
    from osteoshape.io.priors import read_prior, write_prior
    from osteoshape.io.rasters import read_raster

    _require_apart([output], [prior_file, image])
    seed = PriorOptions(seed=seed).seed
    model, raster = read_prior(prior_file), read_raster(image)
    with atomic_file(output) as staged, messages.status("Learning"), naming(image):
        learned = relearn_appearance(model, raster.picture, seed)
        write_prior(staged, learned)
    results.print("No labels checked these looks, so look at what the prior now segments.")
    _announce(output, learned)


@prior.command()
def combine(
    priors: Annotated[list[Path], typer.Argument(metavar="PRIOR.npz...", help="Two or more.")],
    output: NewPrior,
) -> None:
    """Join the priors of several classes into one."""
    from osteoshape.gibbs.reuse import combine_priors
    from osteoshape.io.priors import read_prior, write_prior

    _require_apart([output], priors)
    models = [read_prior(path) for path in priors]
    with atomic_file(output) as staged, messages.status("Joining"), naming(_common(priors)):
        joined = combine_priors(models)
        write_prior(staged, joined)
    _announce(output, joined)


def _check_background(background: int | None, scribbles: bool) -> None:
    if background is not None and (not scribbles or background < 1):
        raise InputError("--background goes with --scribbles, and is a value above 0")


def _require_apart(outputs: list[Path], inputs: list[Path]) -> None:
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in taken:
            raise InputError(f"{path}: this file is named twice, and would be overwritten")
        taken.add(path.resolve())


def _common(paths: list[Path]) -> Path:
    """How a message names several inputs."""
    return paths[0] if len(paths) == 1 else Path(f"{paths[0]} … {paths[-1].name}")


def _title(value: int, name: str) -> str:
    return f"Label {value}" + ("" if name == str(value) else f" ({name})")


def _announce(output: Path, model: "Prior") -> None:
    from osteoshape.gibbs.marks import class_names

    classes = ", ".join(_title(*item) for item in class_names(model).items())
    results.print(f"The prior has {len(model.field.offsets)} offsets. Its classes: {classes}.")
    results.print(f"Wrote {output}")
