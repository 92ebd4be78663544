"""Segmenting an image with a prior: parts in cells first, then classes in pixels."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from threadpoolctl import threadpool_limits

from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError
from osteoshape.gibbs import sampler
from osteoshape.gibbs.cells import averaged, cell_shape, interpolated, nearest
from osteoshape.gibbs.channels import cell_channels, normalised
from osteoshape.gibbs.messages import beliefs
from osteoshape.gibbs.options import SegmentOptions
from osteoshape.gibbs.parts import merged
from osteoshape.gibbs.picture import Picture
from osteoshape.gibbs.prior import Prior, Segmentation
from osteoshape.gibbs.refiner import open_sites, refiner_inputs
from osteoshape.gibbs.strays import without_strays

_MOST_PIXELS = {2: 2**24, 3: 2**27}
_MOST_PIXEL_RATIO = 4
_STRONGEST_EVIDENCE = 10
_SCRIBBLE_EVIDENCE = 100
_OVERRULED_CERTAINTY = 0.5


@dataclass(frozen=True, eq=False)
class Observed:
    """An upright image as a prior sees it."""

    grey: Floats
    spacing: Floats
    channels: Floats

    @classmethod
    def of(
        cls, image: Picture, cell: Floats | None, pixel: Floats | None, absolute: bool
    ) -> "Observed":
        if np.prod(image.shape) > (most := _MOST_PIXELS[len(image.shape)]):
            raise InputError(f"the image has more than {most:,} pixels; crop it")
        grey = normalised(image, absolute, pixel)
        shape = image.shape if cell is None else cell_shape(image.shape, image.spacing, cell)
        return cls(grey, np.array(image.spacing), cell_channels(grey, shape, cell is not None))

    @property
    def cells(self) -> tuple[int, ...]:
        return self.channels.shape[:-1]


def segment(
    prior: Prior,
    image: Picture,
    options: SegmentOptions | None = None,
    scribbles: Array | None = None,
    progress: Callable[[float], None] | None = None,
) -> Segmentation:
    """Give each pixel its likeliest class.

    Args:
        scribbles: On the image's grid: a class's value where it is known, elsewhere -1.
        progress: Receives the share of the work that is done.
    """
    options, report = options or SegmentOptions(), progress or (lambda _: None)
    if prior.appearance is None:
        raise InputError(
            "the prior was learnt without images, so it does not know what the labels look "
            "like; learn it with images, or re-learn its appearance on this one "
            "(`osteoshape prior relearn`, or Re-learn appearance in the panel)"
        )
    image = oriented(prior, image)
    known = None if scribbles is None else image.to_upright(_classes(prior, scribbles, image))
    with threadpool_limits(1):
        seen = Observed.of(image.upright(), prior.cell, prior.pixel, prior.absolute)
        report(0.2)
        coarse = cell_probabilities(prior, seen, options, known)
        report(0.5)
        classes, certainty = _full_size(prior, seen, coarse)
    if known is not None:
        classes[known >= 0], certainty[known >= 0] = known[known >= 0], 1
    report(1.0)
    labels = prior.label_values[classes]
    return Segmentation(image.from_upright(labels), image.from_upright(1 - certainty))


def oriented(prior: Prior, image: Picture) -> Picture:
    """`image`, checked against the prior. A prior without cells knows only the stored order."""
    if len(image.shape) != prior.field.dimensions:
        raise InputError(
            f"the prior is {prior.field.dimensions}-D, and the image is {len(image.shape)}-D"
        )
    if prior.pixel is None:
        return replace(image, directions=None)
    spacing = np.array(image.upright().spacing)
    ratio = (spacing.prod() / prior.pixel.prod()) ** (1 / len(spacing))
    if not 1 / _MOST_PIXEL_RATIO < ratio < _MOST_PIXEL_RATIO:
        raise InputError(
            f"the image's pixels measure {spacing.round(3).tolist()}, too far from the "
            f"{prior.pixel.round(3).tolist()} of the training images; check the units"
        )
    return image


def _classes(prior: Prior, scribbles: Array, image: Picture) -> Array:
    if scribbles.shape != image.shape:
        raise InputError(f"the scribbles are {scribbles.shape}, and the image is {image.shape}")
    if len(unknown := np.setdiff1d(scribbles[scribbles >= 0], prior.values)):
        raise InputError(f"the scribbles have label {unknown[0]}, which the prior never saw")
    classes = np.full(image.shape, -1, np.int16)
    for index, value in enumerate(prior.values):
        classes[scribbles == value] = index
    return classes


def cell_probabilities(
    prior: Prior, seen: Observed, options: SegmentOptions, known: Array | None = None
) -> Floats:
    """Each cell's probability (…, classes)."""
    assert prior.appearance is not None
    if seen.channels.shape[-1] != prior.appearance.means.shape[-1]:
        raise InputError("the image and the training images must be both grey or both in colour")
    evidence = prior.appearance.log_likelihoods(seen.channels)
    evidence = np.maximum(evidence - evidence.max(axis=-1, keepdims=True), -_STRONGEST_EVIDENCE)
    if known is not None:
        marks = np.stack([averaged(known == c, seen.cells) > 0 for c in range(len(prior.values))])
        ruled_out = np.moveaxis(marks.any(axis=0) & ~marks, 0, -1)
        evidence -= _SCRIBBLE_EVIDENCE * ruled_out[..., prior.part_classes]
    if prior.edge_weight:
        parts = beliefs(prior.field, prior.edge_weight, evidence, options.prior_weight)
    else:
        field = replace(prior.field, potentials=options.prior_weight * prior.field.potentials)
        parts = sampler.marginals(field, evidence, sweeps=options.sweeps, seed=options.seed)
    return merged(parts, prior.part_classes)


def _full_size(prior: Prior, seen: Observed, coarse: Floats) -> tuple[Array, Floats]:
    shape = seen.grey.shape[1:]
    classes = np.ascontiguousarray(nearest(coarse.argmax(axis=-1).astype(np.uint8), shape))
    certainty = np.ascontiguousarray(nearest(np.minimum(coarse.max(axis=-1), 1), shape))
    if prior.refiner is not None and prior.pixel is not None:
        sites = open_sites(coarse, shape)
        inputs = refiner_inputs(seen.grey, seen.spacing / prior.pixel.min(), coarse, sites)
        fine = prior.refiner.probabilities(inputs)
    else:
        sites = _border_sites(coarse, shape)
        fine = np.minimum(interpolated(coarse, shape, sites, 0), 1)
    classes.flat[sites], certainty.flat[sites] = fine.argmax(axis=1), fine.max(axis=1)
    if prior.apart:
        found, classes = classes, without_strays(classes)
        certainty[found != classes] = _OVERRULED_CERTAINTY
    return classes, certainty


def _border_sites(coarse: Floats, shape: tuple[int, ...]) -> Array:
    """The flat indices of the pixels in cells that touch another class."""
    return np.flatnonzero(
        nearest(ndimage.morphological_gradient(coarse.argmax(axis=-1), 3) > 0, shape)
    )
