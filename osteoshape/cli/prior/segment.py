"""`osteoshape prior segment`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from osteoshape.cli.console import results
from osteoshape.cli.options import argument, option
from osteoshape.cli.prior.shared import (
    Background,
    NewLabels,
    NewPicture,
    Seed,
    save_result,
    urge_a_look,
    working,
)
from osteoshape.errors import InputError
from osteoshape.gibbs.options import SegmentOptions


def segment(
    prior_file: Annotated[
        Path, argument("PRIOR.npz", "A learnt prior, or shipped:knee for a CT of a knee.")
    ],
    image: Annotated[
        Path,
        argument(
            "IMAGE",
            "A picture, a volume or a DICOM series. "
            "Or a folder of them, and then every FILE is a folder too.",
        ),
    ],
    output: NewLabels,
    picture: NewPicture = None,
    uncertainty: Annotated[
        Path | None, option("Also write the chance in per cent that each label is wrong.", "FILE")
    ] = None,
    scribbles: Annotated[Path | None, option("Labels that the result obeys.", "FILE")] = None,
    background: Background = None,
    sweeps: Annotated[
        int, option("How many sweeps the Gibbs sampler makes, if the prior uses it.")
    ] = SegmentOptions.sweeps,
    prior_weight: Annotated[
        float, option("The weight of the shape prior against the image.")
    ] = SegmentOptions.prior_weight,
    finish: Annotated[
        bool, option("Settle the borders of a learnt prior's bones on the cortex.")
    ] = SegmentOptions.finish,
    seed: Seed = SegmentOptions.seed,
) -> None:
    """Segment images. A result has its image's size, origin, spacing and directions."""
    options = SegmentOptions(sweeps=sweeps, prior_weight=prior_weight, seed=seed, finish=finish)
    from osteoshape.io.images.label_rasters import holds_images
    from osteoshape.workflows.priors import segmenting
    from osteoshape.workflows.priors.prior import read_prior

    prior = read_prior(prior_file)
    if holds_images(image):
        outcomes = segmenting.segment_folder(
            prior,
            image,
            output,
            options,
            scribbles=scribbles,
            background=background,
            uncertainty=uncertainty,
            picture=picture,
            progress=lambda row: results.print(f"{row.image}: {row.remark or row.status}"),
        )
        counts = Counter(row.status for row in outcomes)
        totals = ", ".join(f"{count} {status}" for status, count in counts.items())
        results.print(f"{totals}: see {output / segmenting.SUMMARY}")
        if counts["segmented"]:
            urge_a_look(picture)
        if counts["failed"]:
            raise InputError(f"{image}: {counts['failed']} of the images were not segmented")
        return
    segmenting.check_outputs(output, uncertainty, picture, placed=segmenting.dimensions(prior) == 3)
    with working("Segmenting", output):
        found = segmenting.segment(
            prior, image, options, scribbles=scribbles, background=background
        )
    save_result(found, output, uncertainty, picture)
