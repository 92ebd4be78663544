"""Signs that an image is unlike the examples, so that its segmentation should not be trusted.

The probabilities cannot tell: they only compare the classes with one another.
"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from osteoshape.arrays import Array, Bools, Floats
from osteoshape.gibbs.layout import groups, neighbours, sizes
from osteoshape.gibbs.marks import class_titles
from osteoshape.gibbs.prior import Prior

_DEPTH_FACTOR = 2.2
_BODY_FACTOR = 4
_LEAST_OVERLAP = 0.5
_BOTH_SIDES_MARGIN = 0.25
_LEAST_NEIGHBOUR_SHARE = 0.004
_ODD_CHANCE = 1e-3
_MOST_ODD_SHARE = 0.8
_LOOKED_AT = 2000


def doubts_about(
    prior: Prior, classes: Array, channels: Floats, mirrored: Bools
) -> tuple[str, ...]:
    """For the classes found in the cells, the cells' channels, and where the prior was mirrored."""
    regions = list(groups(classes > 0)) if prior.together else []
    found: list[str] = []
    for region in regions or [np.ones(classes.shape, bool)]:
        side = prior.mirrored() if mirrored[region & (classes > 0)].any() else prior
        where = " (in part of the image)" if len(regions) > 1 else ""
        found += [doubt + where for doubt in _layout_doubts(side, classes * region)]
    return (*dict.fromkeys(found), *_odd_looks(prior, classes, channels))


def fits(prior: Prior, classes: Array) -> bool:
    """Whether a map of cells is laid out like the examples."""
    return not any(_layout_doubts(prior, classes))


def _layout_doubts(prior: Prior, classes: Array) -> Iterator[str]:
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
    faults["not placed as in the examples"] = _overlaps(prior, classes) < _LEAST_OVERLAP
    for fault, which in faults.items():
        if which.any():
            yield f"{', '.join(titles[which])} {fault}"


def _overlaps(prior: Prior, classes: Array) -> Floats:
    """For each class, how far the places of the other classes around it agree with training."""
    count, offsets = len(prior.values), np.concatenate([prior.field.offsets, -prior.field.offsets])
    if count == 2:
        return np.ones(1)
    merge = np.eye(count)[prior.part_classes]
    pairs = merge.T @ prior.pair_frequencies @ merge
    usual, found = (
        np.concatenate([pairs, pairs.transpose(0, 2, 1)]),
        neighbours(classes, offsets, count),
    )
    related = usual.sum(axis=0) > _LEAST_NEIGHBOUR_SHARE * usual.sum(axis=(0, 2))[:, None]
    related &= ~np.eye(count, dtype=bool) & found.any(axis=(0, 2))

    def overlap(counts: Floats) -> Floats:
        shared = np.minimum(_shares(usual * related), _shares(counts * related)).sum(axis=(0, 2))
        return np.where((counts * related).any(axis=(0, 2)), shared, 1)[1:]

    if not prior.together:
        return overlap(found)
    # Examples of both legs show each bone on both sides, and one leg matches only half of that.
    both = found + neighbours(classes[..., ::-1], offsets, count)
    return np.asarray(np.maximum(overlap(found), overlap(both) - _BOTH_SIDES_MARGIN))


def _shares(counts: Floats) -> Floats:
    return np.asarray(counts / np.maximum(counts.sum(axis=(0, 2), keepdims=True), 1e-12))


def _odd_looks(prior: Prior, classes: Array, channels: Floats) -> Iterator[str]:
    assert prior.appearance is not None
    limit, odd = special.chdtri(channels.shape[-1], _ODD_CHANCE), []
    for label, title in enumerate(class_titles(prior).values()):
        sites = np.flatnonzero(classes == label)
        cells = channels.reshape(classes.size, -1)[sites[:: len(sites) // _LOOKED_AT + 1]]
        distances = prior.appearance.distances(cells)[prior.part_classes == label].min(axis=0)
        if np.count_nonzero(distances > limit) > _MOST_ODD_SHARE * len(cells):
            odd.append(title)
    if odd:
        yield f"grey values or noise unlike the examples' in {', '.join(odd)}"
