"""Segmenting an image with a prior: parts in cells first, then classes in pixels."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import ndimage
from threadpoolctl import threadpool_limits

from osteoshape.arrays import Array, Bools, Floats
from osteoshape.cores import thread_count
from osteoshape.errors import InputError
from osteoshape.geometry.boxes import Box, places_in, slabs, tiles
from osteoshape.gibbs.options import SegmentOptions
from osteoshape.segmentation.checks.doubts import doubts_about
from osteoshape.segmentation.checks.islands import without_islands
from osteoshape.segmentation.features.cells import averaged, interpolated, nearest
from osteoshape.segmentation.features.image import ImageFeatures, oriented
from osteoshape.segmentation.features.intensity import look_like_bones
from osteoshape.segmentation.labels import UNMARKED, class_titles, distinct
from osteoshape.segmentation.learnt.belief_propagation import propagate_beliefs
from osteoshape.segmentation.learnt.classifier import ClassifierInputs, pixels_to_classify
from osteoshape.segmentation.learnt.posture.search import in_best_postures
from osteoshape.segmentation.learnt.training.parts import merged
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.prior import Prior, Segmentation

_STRONGEST_EVIDENCE = 10
_SCRIBBLE_EVIDENCE = 100
_OVERRULED_PER_CENT = 50
_MOST_THREADS = 4  # Each holds a tile's channels.


def segment(
    prior: Prior,
    image: Picture,
    options: SegmentOptions | None = None,
    scribbles: Array | None = None,
) -> Segmentation:
    """Give each pixel its likeliest class.

    Args:
        scribbles: On the image's grid: a class's value where it is known, elsewhere -1.
    """
    options = options or SegmentOptions()
    if prior.appearance is None:
        raise InputError(
            "the prior was learnt without images, so it does not know what the labels look "
            "like; learn it with images, or re-learn its appearance on this one "
            "(`osteoshape prior relearn`, or Re-learn appearance in the panel)"
        )
    image = oriented(prior, image)
    known = None if scribbles is None else image.to_upright(_classes(prior, scribbles, image))
    with threadpool_limits(1):
        features = ImageFeatures.for_prior(prior, image)
        evidence = _evidence(prior, features, known)
        coarse, postures = in_best_postures(prior, evidence, partial(_marginals, options))
        classes, uncertainty = _full_size(prior, features, coarse)
    if known is not None:
        classes[known >= 0], uncertainty[known >= 0] = known[known >= 0], 0
    doubts = doubts_about(prior, nearest(classes, features.cells), features.channels, postures)
    classes, uncertainty = image.from_upright(classes), image.from_upright(uncertainty)
    notes: tuple[str, ...] = ()
    if options.finish and _finds_bodies(prior) and look_like_bones(image, classes):
        marks = None if known is None else image.from_upright(known)
        classes, faults, notes = _finished(prior, image, classes, uncertainty, marks)
        doubts += faults
    mirrored = any(posture.mirrored for _, posture in postures)
    return Segmentation(_values(prior, classes), uncertainty, doubts, mirrored, notes=notes)


def _finds_bodies(prior: Prior) -> bool:
    """Whether its classes are whole objects, rather than parts that adjoin."""
    return prior.classifier is not None and (prior.apart or len(prior.values) == 2)


def _finished(
    prior: Prior, ct: Picture, classes: Array, uncertainty: Array, marks: Array | None
) -> tuple[Array, tuple[str, ...], tuple[str, ...]]:
    """The classes, the doubts and the notes."""
    # These are imported late, as the sampler is.
    from osteoshape.segmentation.checks.bones import bone_doubts, hidden_joint_notes
    from osteoshape.segmentation.surfaces.finish import finish_bones

    with threadpool_limits(1):
        finished = finish_bones(ct, classes)
        classes = finished.labels
        if marks is not None:
            classes[marks >= 0] = marks[marks >= 0]
        titles = dict(enumerate(class_titles(prior).values()))
        doubts = bone_doubts(ct, classes, titles, uncertainty, prior.together)
        return classes, doubts, hidden_joint_notes(ct, finished.hidden_joints, titles, uncertainty)


def _values(prior: Prior, classes: Array) -> Array:
    if np.array_equal(prior.values, np.arange(len(prior.values))):
        return classes
    return np.asarray(prior.label_values[classes])


def _classes(prior: Prior, scribbles: Array, image: Picture) -> Array:
    if scribbles.shape != image.shape:
        raise InputError(f"the scribbles are {scribbles.shape}, and the image is {image.shape}")
    if len(unknown := np.setdiff1d(distinct(scribbles), [UNMARKED, *prior.values])):
        raise InputError(f"the scribbles have label {unknown[0]}, which is not in the prior")
    classes = np.full(image.shape, UNMARKED, np.int8)
    for index, value in enumerate(prior.values):
        classes[scribbles == value] = index
    return classes


def cell_probabilities(prior: Prior, features: ImageFeatures, options: SegmentOptions) -> Floats:
    """Each cell's probability (…, classes)."""
    return _marginals(options, prior, _evidence(prior, features, None))


def _evidence(prior: Prior, features: ImageFeatures, known: Array | None) -> Floats:
    assert prior.appearance is not None
    if features.channels.shape[-1] != prior.appearance.means.shape[-1]:
        raise InputError("the image and the training images must be both grey or both in colour")
    evidence = prior.appearance.log_likelihoods(features.channels)
    evidence = np.maximum(evidence - evidence.max(axis=-1, keepdims=True), -_STRONGEST_EVIDENCE)
    if known is not None:
        marks = np.stack(
            [averaged(known == c, features.cells) > 0 for c in range(len(prior.values))]
        )
        ruled_out = np.moveaxis(marks.any(axis=0) & ~marks, 0, -1)
        evidence -= _SCRIBBLE_EVIDENCE * ruled_out[..., prior.part_classes]
    return np.asarray(evidence)


def _marginals(options: SegmentOptions, prior: Prior, evidence: Floats) -> Floats:
    if prior.edge_weight:
        parts = propagate_beliefs(prior.field, prior.edge_weight, evidence, options.prior_weight)
    else:
        # This is imported late, since loading Numba takes longer than segmenting a picture.
        from osteoshape.gibbs import sampler

        field = replace(prior.field, potentials=options.prior_weight * prior.field.potentials)
        parts = sampler.marginals(field, evidence, sweeps=options.sweeps, seed=options.seed)
    return merged(parts, prior.part_classes)


def _full_size(prior: Prior, features: ImageFeatures, coarse: Floats) -> tuple[Array, Array]:
    """Each pixel's class and uncertainty."""
    classes, uncertainty = (
        nearest(each, features.shape) for each in _max_marginal(np.moveaxis(coarse, -1, 0))
    )
    wanted, probabilities = _pixel_probabilities(prior, features, coarse)

    def refine(tile: Box) -> None:
        places = places_in(wanted, tile)
        classes[tuple(places)], uncertainty[tuple(places)] = _max_marginal(probabilities(places))

    with ThreadPoolExecutor(min(thread_count(), _MOST_THREADS)) as pool:
        list(pool.map(refine, tiles(wanted)))
    if prior.apart:
        found, classes = classes, without_islands(classes)
        for rows in slabs(features.shape):
            uncertainty[rows][found[rows] != classes[rows]] = _OVERRULED_PER_CENT
    return classes, uncertainty


def _max_marginal(probabilities: Floats) -> tuple[Array, Array]:
    """Equation (5) for (classes, …), and the probability in per cent that it is wrong."""
    wrong = np.rint(100 * (1 - probabilities.max(axis=0))).clip(0)
    return probabilities.argmax(axis=0).astype(np.uint8), wrong.astype(np.uint8)


def _pixel_probabilities(
    prior: Prior, features: ImageFeatures, coarse: Floats
) -> tuple[Bools, Callable[[Array], Floats]]:
    """The pixels that may differ from their cell, and a function for their probabilities."""
    if (classifier := prior.classifier) and prior.pixel is not None:
        inputs = ClassifierInputs(features.grey, features.spacing / prior.pixel.min(), coarse)
        wanted = pixels_to_classify(coarse, features.shape)
        return wanted, lambda at: classifier.probabilities(inputs.at(at))
    borders = ndimage.morphological_gradient(coarse.argmax(axis=-1), 3) > 0
    return nearest(borders, features.shape), lambda at: interpolated(coarse, features.shape, at)
