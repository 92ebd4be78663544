"""`osteoshape prior sample`, `relearn` and `combine`."""

from pathlib import Path
from typing import Annotated

from osteoshape.cli.console import results
from osteoshape.cli.options import argument, option
from osteoshape.cli.prior.shared import NewLabels, NewPrior, PriorFile, Seed, announce, working


def sample(
    prior_file: PriorFile,
    output: NewLabels,
    size: Annotated[
        str | None, option("Width, height and, for a volume, slices: 128x96 or 64x64x40.", "SIZE")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Draw labels from the prior alone, one pixel to a cell, to see what it has learned."""
    from osteoshape.io.images.rasters import require_writable
    from osteoshape.segmentation.labels import sample_shape
    from osteoshape.workflows.priors.prior import as_prior
    from osteoshape.workflows.priors.sampling import sample_prior

    prior = as_prior(prior_file)
    require_writable(output, placed=prior.field.dimensions == 3)
    with working("Sampling", output):
        drawn = sample_prior(prior, sample_shape(prior, size), seed=seed)
    drawn.save(output)
    results.print(f"{drawn.caption}\nWrote {output}")


def relearn(
    prior_file: PriorFile,
    image: Annotated[Path, argument("IMAGE", "One picture, volume or DICOM series, unlabelled.")],
    output: NewPrior,
    seed: Seed = 0,
) -> None:
    """Learn what a prior's shapes look like in an image on which it fails."""
    from osteoshape.workflows.priors.learning import relearn_prior
    from osteoshape.workflows.priors.prior import as_prior

    old = as_prior(prior_file)
    with working("Learning", output):
        new = relearn_prior(old, image, seed=seed)
    new.save(output)
    if new.negative != old.negative:
        results.print("The image is a negative of the examples, so the prior now inverts images.")
    else:
        results.print("The appearance was learnt without labels, so check what the prior segments.")
    announce(output, new)


def combine(
    priors: Annotated[list[Path], argument("PRIOR.npz...", "Two or more priors.")], output: NewPrior
) -> None:
    """Join the priors of several classes into one."""
    from osteoshape.workflows.priors.learning import combine_priors

    with working("Joining", output):
        joined = combine_priors(priors)
    joined.save(output)
    announce(output, joined)
