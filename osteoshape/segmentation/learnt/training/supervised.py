"""Learning from images with full labels: the parts, field, appearance and pixel classifier."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from osteoshape.arrays import Array, Floats, Ints
from osteoshape.errors import InputError
from osteoshape.geometry.boxes import places_in, tiles
from osteoshape.gibbs.appearance import Appearance, fit_appearance
from osteoshape.gibbs.field import GibbsField
from osteoshape.gibbs.fitting.ascent import Progress
from osteoshape.gibbs.options import PriorOptions, SegmentOptions
from osteoshape.gibbs.statistics import frequencies
from osteoshape.gibbs.structure import learn_structure
from osteoshape.segmentation.checks.islands import are_apart
from osteoshape.segmentation.checks.layout import are_together, size_limits
from osteoshape.segmentation.features.cells import nearest
from osteoshape.segmentation.features.image import ImageFeatures
from osteoshape.segmentation.learnt.belief_propagation import (
    closed_form_field,
    grow_shapes,
    spread_offsets,
)
from osteoshape.segmentation.learnt.classifier import (
    ClassifierInputs,
    learn_classifier,
    pixels_to_classify,
)
from osteoshape.segmentation.learnt.segment import cell_probabilities
from osteoshape.segmentation.learnt.training.parts import layered
from osteoshape.segmentation.prior import Prior

_RADIUS = 14
_LENGTHS = 4
_CHOSEN_RADIUS, _CHOSEN_OFFSETS = 6, 12
_SHOWN_SIDE = {2: 96, 3: 28}
_SHOWN_SHARE = 0.3
_LAYERS = 2
_TOTAL_EDGE_WEIGHT = 2.5
_GAUSSIANS = 4
_LEAST_PART_CELLS = 20
_ALIKE_ABOVE = 0.15
_CLASSIFIER_SITES = 200_000
_CLASS_SITES = 500


def coarse_prior(
    classes: Sequence[Array],
    features: Sequence[ImageFeatures],
    values: Ints,
    cell: Floats,
    options: PriorOptions,
    progress: Progress | None,
) -> Prior:
    """A prior for upright maps of class indices."""
    coarse = [nearest(each, view.cells) for each, view in zip(classes, features, strict=True)]
    count = len(values)
    sizes = sum(np.bincount(each.ravel(), minlength=count) for each in coarse)
    if np.min(sizes) < 2:
        raise InputError(
            f"label {values[np.argmin(sizes)]} is too small to learn at this working scale; "
            "remove it or set a smaller scale"
        )
    maps, part_classes, part_layers = _parts(coarse, count, cell, options.parts or _LAYERS)
    report = progress and (lambda share, parts: progress(share, part_classes[parts]))
    field, weight = _field(maps, len(part_classes), options, report)
    found = frequencies(maps, field.offsets, len(part_classes))
    channels = np.concatenate(
        [view.channels.reshape(-1, view.channels.shape[-1]) for view in features]
    )
    parts = np.concatenate([each.ravel() for each in maps])
    groups = _appearance_groups(channels, part_classes[parts], count, options.seed)[part_classes]
    _, shared = np.unique([groups, part_layers], axis=1, return_inverse=True)
    fitted = fit_appearance(channels, shared[parts], shared.max() + 1, _GAUSSIANS, options.seed)
    return Prior(
        field,
        part_classes,
        values,
        found.pairs,
        found.labels,
        appearance=Appearance(
            fitted.weights[shared], fitted.means[shared], fitted.covariances[shared]
        ),
        edge_weight=weight,
        apart=are_apart(classes, count),
        sizes=size_limits(coarse, count),
        together=are_together(coarse, count),
    )


def _field(
    maps: Sequence[Ints], count: int, options: PriorOptions, progress: Progress | None
) -> tuple[GibbsField, float]:
    """The field of the parts, and its edge weight if it is in closed form."""
    dimensions, radius = maps[0].ndim, options.radius or _RADIUS
    if options.structure != "auto" or options.method == "gibbs":
        most = options.offsets or _CHOSEN_OFFSETS
        method = "growth" if options.structure == "auto" else options.structure
        radius = options.radius or _CHOSEN_RADIUS
        seed = options.seed
        return learn_structure(maps, count, radius, most, method, seed=seed, progress=progress), 0
    offsets = spread_offsets(radius, dimensions, options.offsets or _LENGTHS * (3**dimensions // 2))
    found, weight = frequencies(maps, offsets, count), _TOTAL_EDGE_WEIGHT / len(offsets)
    field = closed_form_field(offsets, found.pairs, found.labels, weight)
    if progress:
        shape = (_SHOWN_SIDE[dimensions],) * dimensions
        for parts in grow_shapes(field, weight, found.labels, shape, options.seed):
            progress(_SHOWN_SHARE, parts)
    return field, weight


def _parts(
    coarse: Sequence[Array], count: int, cell: Floats, layers: int
) -> tuple[list[Ints], Ints, Ints]:
    """Maps of parts, and each part's class and layer. A tiny core joins the layer around it."""
    maps = [layered(each.astype(int), cell, layers) for each in coarse]
    slots = np.arange(1 + layers * (count - 1))
    classes, depths = -(-slots // layers), np.maximum(slots - 1, 0) % layers
    sizes = sum(np.bincount(each.ravel(), minlength=len(slots)) for each in maps)
    kept = (depths == 0) | (sizes >= _LEAST_PART_CELLS)
    return [(np.cumsum(kept) - 1)[each] for each in maps], classes[kept], depths[kept]


def _appearance_groups(channels: Floats, classes: Ints, count: int, seed: int) -> Ints:
    """A group for each class. Classes that look alike share one, so only shape tells them apart."""
    if count == 2:
        return np.arange(count)
    appearance = fit_appearance(channels, classes, count, 2, seed)
    scores = [appearance.log_likelihoods(channels[classes == c]) for c in range(count)]
    confused = np.array([(own > own[:, [c]]).mean(axis=0) for c, own in enumerate(scores)])
    alike = (confused + confused.T)[1:, 1:] / 2 > _ALIKE_ABOVE
    return np.concatenate([[0], 1 + connected_components(alike)[1]])


def with_classifier(
    prior: Prior, classes: Sequence[Array], features: Sequence[ImageFeatures], seed: int
) -> Prior:
    """Add the pixel classifier, trained on the field's own probabilities for the examples."""
    assert prior.pixel is not None
    rng = np.random.default_rng(seed)
    inputs, answers = [], []
    for truth, view in zip(classes, features, strict=True):
        coarse = cell_probabilities(prior, view, SegmentOptions())
        wanted = np.zeros(truth.shape, bool)
        refined = pixels_to_classify(coarse, truth.shape)
        wanted.flat[_some(refined, _CLASSIFIER_SITES // len(features), rng)] = True
        for label in range(1, len(prior.values)):  # Every class gets some, however small it is.
            wanted.flat[_some(truth == label, _CLASS_SITES // len(features), rng)] = True
        classifier_inputs = ClassifierInputs(view.grey, view.spacing / prior.pixel.min(), coarse)
        for places in (places_in(wanted, tile) for tile in tiles(wanted)):
            inputs.append(classifier_inputs.at(places, rng).T)
            answers.append(truth[tuple(places)])
    count = len(prior.values)
    classifier = learn_classifier(np.concatenate(inputs), np.concatenate(answers), count, seed)
    return replace(prior, classifier=classifier)


def _some(mask: Array, share: int, rng: np.random.Generator) -> Ints:
    sites = np.flatnonzero(mask)
    return rng.choice(sites, min(share + 1, len(sites)), replace=False)
