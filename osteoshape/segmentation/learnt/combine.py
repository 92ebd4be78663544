"""Joining the priors of several classes into one, without their examples."""

from collections.abc import Sequence
from dataclasses import astuple, replace

import numpy as np

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.gibbs import learning, sampler
from osteoshape.gibbs.appearance import Appearance
from osteoshape.gibbs.field import GibbsField, flat_field
from osteoshape.gibbs.joining import join_statistics, share_looks
from osteoshape.gibbs.statistics import Statistics, frequencies
from osteoshape.segmentation.learnt.belief_propagation import closed_form_field
from osteoshape.segmentation.prior import Prior

_CHAIN_SIDE = {2: 128, 3: 32}
_SCALE_TOLERANCE = 0.03


def combine_priors(priors: Sequence[Prior], seed: int = 0) -> Prior:
    """One prior for scenes that hold the shapes of all. It has no pixel classifier.

    The classes keep their values if these differ, and are otherwise numbered in order.
    """
    _require_alike(priors)
    first = priors[0]
    offsets = np.unique(np.concatenate([prior.field.offsets for prior in priors]), axis=0)
    if all(np.array_equal(prior.field.offsets, first.field.offsets) for prior in priors):
        offsets = first.field.offsets
    joined = join_statistics([_statistics(prior, offsets, seed) for prior in priors])
    firsts = np.cumsum([0, *(len(prior.values) - 1 for prior in priors)])
    shifted = [p.part_classes[1:] + n for p, n in zip(priors, firsts[:-1], strict=True)]
    values = np.concatenate([first.values[:1], *(prior.values[1:] for prior in priors)])
    sizes = [prior.sizes for prior in priors if prior.sizes is not None]
    named = all(prior.names for prior in priors)
    return replace(
        first,
        field=_joined_field(priors, offsets, joined, seed),
        part_classes=np.concatenate([[0], *shifted]),
        values=values if len(set(values)) == len(values) else np.arange(len(values)),
        pair_frequencies=joined.pairs,
        part_frequencies=joined.labels,
        names=(first.names[0], *(n for prior in priors for n in prior.names[1:])) if named else (),
        appearance=_joined_appearance(priors),
        apart=all(prior.apart for prior in priors),
        classifier=None,
        sizes=np.concatenate(sizes) if len(sizes) == len(priors) else None,
        together=False,
    )


def _require_alike(priors: Sequence[Prior]) -> None:
    if len(priors) < 2:
        raise InputError("there is nothing to combine; give at least two priors")
    kinds = {
        (p.field.dimensions, p.cell is None, p.absolute, p.negative, bool(p.edge_weight))
        + (() if p.appearance is None else p.appearance.means.shape[1:])
        for p in priors
    }
    if len(kinds) > 1:
        raise InputError("the priors must be learnt in the same way, from the same kind of image")
    _require_one_scale(priors)
    if len({prior.field.offsets.tobytes() for prior in priors if prior.edge_weight}) > 1:
        raise InputError("the priors have different offsets; learn them with the same options")


def _require_one_scale(priors: Sequence[Prior]) -> None:
    """What is measured in a cell depends on its size, and on how many pixels it holds."""
    sizes = [(p.pixel, p.cell) for p in priors if p.pixel is not None and p.cell is not None]
    if not sizes:
        return
    pixels, cells = map(np.array, zip(*sizes, strict=True))
    if not np.allclose(pixels, pixels[0], rtol=_SCALE_TOLERANCE, atol=0):
        raise InputError(
            f"the priors were learnt on pixels of different sizes, {pixels.round(3).tolist()}; "
            "resample the examples to one spacing and learn them again"
        )
    single = np.isclose(cells, pixels)  # Such a cell has no spread, unlike one a little wider.
    if (single != single[0]).any() or not np.allclose(cells, cells[0], _SCALE_TOLERANCE, atol=0):
        scales = cells.min(axis=1) / pixels.min(axis=1)
        raise InputError(
            f"the priors have different working scales, {scales.round(2).tolist()} pixels; "
            f"learn each again with the scale set to {round(scales.min())}"
        )


def _statistics(prior: Prior, offsets: Array, seed: int) -> Statistics:
    """The training statistics, or a sample's if training did not keep these offsets."""
    if np.array_equal(offsets, prior.field.offsets):
        return Statistics(prior.pair_frequencies, prior.part_frequencies)
    return frequencies([_chain(prior.field, seed)], offsets, prior.field.label_count)


def _chain(field: GibbsField, seed: int) -> Array:
    return sampler.sample(field, (_CHAIN_SIDE[field.dimensions],) * field.dimensions, seed=seed)


def _joined_field(
    priors: Sequence[Prior], offsets: Array, joined: Statistics, seed: int
) -> GibbsField:
    if weight := priors[0].edge_weight:
        return closed_form_field(offsets, joined.pairs, joined.labels, weight)
    starts, earlier = [], 0
    for prior in priors:
        parts = _chain(prior.field, seed)
        starts.append(np.where(parts > 0, parts + earlier, 0))
        earlier += prior.field.label_count - 1
    return learning.match_statistics(joined, flat_field(offsets, earlier + 1), starts, seed=seed)


def _joined_appearance(priors: Sequence[Prior]) -> Appearance | None:
    """The first prior's background, and every prior's other parts."""
    mixtures = [astuple(prior.appearance) for prior in priors if prior.appearance is not None]
    if not mixtures:
        return None
    columns = zip(*mixtures, strict=True)
    stacked = (np.concatenate([c[0][:1], *(own[1:] for own in c)]) for c in columns)
    return share_looks(Appearance(*stacked))
