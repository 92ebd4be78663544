"""Signs that an image is unlike the examples, so that its segmentation should not be trusted.

The probabilities cannot tell: they only compare the classes with one another.
"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from osteoshape.arrays import Array, Floats
from osteoshape.segmentation.checks.layout import groups, neighbours, sizes
from osteoshape.segmentation.labels import class_titles
from osteoshape.segmentation.learnt.posture.posture import Posture, Postures
from osteoshape.segmentation.prior import Prior

_DEPTH_FACTOR = 2.2
_BODY_FACTOR = 4
_LEAST_OVERLAP = 0.5
_BOTH_SIDES_MARGIN = 0.25
_LEAST_NEIGHBOUR_SHARE = 0.004
_ODD_CHANCE = 1e-3
_MOST_ODD_SHARE = 0.8
_SAMPLED_CELLS = 2000
_BRIGHTNESS_FACTOR = 1.4
_LEAST_BRIGHTNESS = 0.2  # 100 HU. Nearer to water, a ratio means nothing.


def doubts_about(
    prior: Prior, classes: Array, channels: Floats, postures: Postures
) -> tuple[str, ...]:
    """The reasons to doubt the `classes` found in the cells, given the cells' `channels`."""
    regions = list(groups(classes > 0)) if prior.together else []
    found: list[str] = []
    for region in regions or [np.ones(classes.shape, bool)]:
        objects = region & (classes > 0)
        posture = next((each for cells, each in postures if cells[objects].any()), Posture())
        where = " (in part of the image)" if len(regions) > 1 else ""
        found += [doubt + where for doubt in _layout_doubts(prior, classes * region, posture)]
    grey = (*_odd_appearance(prior, classes, channels), *_odd_brightness(prior, classes, channels))
    return (*dict.fromkeys(found), *grey)


def fits(prior: Prior, classes: Array, posture: Posture) -> bool:
    """Whether a map of cells is laid out like the examples."""
    return not any(_layout_doubts(prior, classes, posture))


def agreement(prior: Prior, classes: Array, posture: Posture) -> float:
    """From 0 to 1, how well the classes are placed as in the examples."""
    return float(np.nan_to_num(_overlaps(prior, classes, posture)).mean())


def _layout_doubts(prior: Prior, classes: Array, posture: Posture) -> Iterator[str]:
    titles = np.array([*class_titles(prior).values()][1:])
    depth, body = sizes(classes, len(prior.values)).T
    faults = {"not found": (depth == 0) & (prior.together or not depth.any())}
    if prior.sizes is not None:
        thinnest, thickest, largest = prior.sizes.T
        larger = (depth > _DEPTH_FACTOR * thickest) | (body > _BODY_FACTOR * largest)
        faults["far larger than in the examples"] = larger
        faults["far thinner than in the examples"] = (depth > 0) & (
            _DEPTH_FACTOR * depth < thinnest
        )
    faults["not placed as in the examples"] = _overlaps(prior, classes, posture) < _LEAST_OVERLAP
    for fault, which in faults.items():
        if which.any():
            yield f"{', '.join(titles[which])} {fault}"


def _overlaps(prior: Prior, classes: Array, posture: Posture) -> Floats:
    """For each class, how far the places of those around it agree with training; NaN if alone."""
    if (count := len(prior.values)) == 2:
        return np.ones(1)

    def around(side: Posture) -> Floats:
        offsets = side.of(prior).field.offsets
        return neighbours(classes, np.concatenate([offsets, -offsets]), count)

    merge = np.eye(count)[prior.part_classes]
    pairs = merge.T @ prior.pair_frequencies @ merge
    usual, found = np.concatenate([pairs, pairs.transpose(0, 2, 1)]), around(posture)
    related = usual.sum(axis=0) > _LEAST_NEIGHBOUR_SHARE * usual.sum(axis=(0, 2))[:, None]
    related &= ~np.eye(count, dtype=bool) & found.any(axis=(0, 2))

    def overlap(counts: Floats) -> Floats:
        shared = np.minimum(_shares(usual * related), _shares(counts * related)).sum(axis=(0, 2))
        return np.where((counts * related).any(axis=(0, 2)), shared, np.nan)[1:]

    if not prior.together:
        return overlap(found)
    # Examples of both legs show each bone on both sides, and one leg matches only half of that.
    both = found + around(posture.other_side)
    return np.asarray(np.maximum(overlap(found), overlap(both) - _BOTH_SIDES_MARGIN))


def _shares(counts: Floats) -> Floats:
    return np.asarray(counts / np.maximum(counts.sum(axis=(0, 2), keepdims=True), 1e-12))


def _odd_appearance(prior: Prior, classes: Array, channels: Floats) -> Iterator[str]:
    assert prior.appearance is not None
    limit, odd = special.chdtri(channels.shape[-1], _ODD_CHANCE), []
    for label, title in enumerate(class_titles(prior).values()):
        sites = np.flatnonzero(classes == label)
        cells = channels.reshape(classes.size, -1)[sites[:: len(sites) // _SAMPLED_CELLS + 1]]
        distances = prior.appearance.distances(cells)[prior.part_classes == label].min(axis=0)
        if np.count_nonzero(distances > limit) > _MOST_ODD_SHARE * len(cells):
            odd.append(title)
    if odd:
        yield f"grey values or noise unlike the examples' in {', '.join(odd)}"


def _odd_brightness(prior: Prior, classes: Array, channels: Floats) -> Iterator[str]:
    """Check the objects' mean, since bone varies too much for single cells to show a dark scan."""
    assert prior.appearance is not None
    if not (prior.absolute and prior.classifier and classes.any()):
        return  # Only a prior from full labels, which has a classifier, knows the true mean.
    means = (prior.appearance.weights * prior.appearance.means[..., 0]).sum(axis=1)
    usual = np.average(means, weights=prior.part_frequencies * (prior.part_classes > 0))
    if abs(usual) > _LEAST_BRIGHTNESS:
        ratio = channels[classes > 0, 0].mean() / usual
        if not 1 / _BRIGHTNESS_FACTOR < ratio < _BRIGHTNESS_FACTOR:
            yield f"the objects' grey values are {ratio:.0%} of those in the examples"
