"""Potentials in closed form, and the loopy belief propagation that suits them.

Each potential is a weight times the log-ratio of a pair's frequency to that of independent parts.
Weighted messages then give back the training frequencies, so there is nothing to iterate in
learning. They also weigh all the classes that an object could have at once, whereas a Gibbs chain
stays with the first one that it finds.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from scipy import special

from osteoshape.arrays import Array, Floats, Ints
from osteoshape.gibbs.field import GibbsField

_UNSEEN_RATIO = 0.03  # A pair that the examples lack is unlikely, not impossible.
_DAMPING = 0.7
_SETTLED = 0.02
_MOST_ROUNDS = 8
_SURE = 1 - 1e-3
_GROWTH_ROUNDS = {2: 30, 3: 20}
_GROWTH_STRENGTH = 1.5
_BALANCING_ROUNDS = 8


def spread_offsets(radius: int, dimensions: int, most: int) -> Ints:
    """Offsets along the axes and diagonals, at lengths that grow geometrically to `radius`."""
    steps = np.array(list(itertools.product((-1, 0, 1), repeat=dimensions)))
    steps = steps[len(steps) // 2 + 1 :]
    directions = steps / np.linalg.norm(steps, axis=1, keepdims=True)
    lengths = np.geomspace(1, radius, max(2, -(-most // len(steps))))
    rounded = np.rint(lengths[:, None, None] * directions).astype(np.int64)
    offsets = np.unique(rounded.reshape(-1, dimensions), axis=0)
    return offsets[np.argsort((offsets**2).sum(axis=1), kind="stable")][:most]


def closed_form_field(
    offsets: Ints, pairs: Floats, parts: Floats, edge_weight: float
) -> GibbsField:
    """The field for pair frequencies (n, K, K) and part frequencies (K,)."""
    independent = pairs.sum(axis=2, keepdims=True) * pairs.sum(axis=1, keepdims=True)
    ratio = (pairs + 1e-9) / (independent + 1e-9)
    potentials = edge_weight * np.log((ratio + _UNSEEN_RATIO) / (1 + _UNSEEN_RATIO))
    return GibbsField(offsets, potentials, np.log(parts + 1e-9))


def propagate_beliefs(
    field: GibbsField, edge_weight: float, log_likelihoods: Floats, strength: float = 1.0
) -> Floats:
    """Approximate marginals (…, K). Sites that are surely background send but do not receive."""
    shape = log_likelihoods.shape[:-1]
    evidence = (log_likelihoods + field.unary).reshape(-1, field.label_count).astype(np.float32)
    everywhere = special.softmax(evidence, axis=1)
    sites = np.flatnonzero(everywhere[:, 0] < _SURE)
    links = _links(field, edge_weight, shape, sites)
    own, current = evidence[sites], everywhere[sites]
    for _ in range(_MOST_ROUNDS):
        senders = np.vstack([current, np.eye(1, field.label_count, dtype=np.float32)])
        support = np.zeros_like(own)
        for rows, ratio in links:
            messages = np.zeros((len(senders) + 1, field.label_count), np.float32)
            np.log(senders @ ratio, out=messages[:-1])
            support += messages.take(rows, axis=0)
        change = special.softmax(own + strength * edge_weight * support, axis=1) - current
        current += _DAMPING * change
        if np.abs(change).max(initial=0) < _SETTLED:
            break
    everywhere[sites] = current
    return np.asarray(everywhere.reshape(log_likelihoods.shape))


def grow_shapes(
    field: GibbsField, edge_weight: float, shares: Floats, shape: tuple[int, ...], seed: int
) -> Iterator[Array]:
    """Maps of parts, round by round, as messages turn noise into shapes. These are not samples.

    A Gibbs chain on these potentials gives speckle or, if cooled, stripes and one huge body.
    Here each part is held to its share in training, and the surroundings are background.
    """
    sites, count = np.arange(np.prod(shape)), field.label_count
    links, certain = _links(field, edge_weight, shape, sites), np.eye(count, dtype=np.float32)
    current = certain[
        np.random.default_rng(seed).choice(count, len(sites), p=shares / shares.sum())
    ]
    for _ in range(_GROWTH_ROUNDS[len(shape)]):
        senders = np.vstack([current, certain[[0, 0]]])
        support = sum(np.log(senders @ ratio).take(rows, axis=0) for rows, ratio in links)
        wanted = special.softmax(_GROWTH_STRENGTH * edge_weight * support, axis=1) + 1e-20
        for _ in range(_BALANCING_ROUNDS):
            wanted *= shares / wanted.mean(axis=0)
            wanted /= wanted.sum(axis=1, keepdims=True)
        current += _DAMPING * (wanted - current)
        yield current.argmax(axis=1).reshape(shape)


def _links(
    field: GibbsField, edge_weight: float, shape: tuple[int, ...], sites: Ints
) -> list[tuple[Ints, Floats]]:
    """For each offset and its opposite, the senders' rows and the ratios that they apply."""
    neighbours = _neighbour_rows(shape, sites, np.concatenate([field.offsets, -field.offsets]))
    ratios = np.exp(field.potentials / edge_weight).astype(np.float32)
    return list(zip(neighbours, np.concatenate([ratios.transpose(0, 2, 1), ratios]), strict=True))


def _neighbour_rows(shape: tuple[int, ...], sites: Ints, offsets: Ints) -> list[Ints]:
    """Each site's neighbours as indices in `sites`. The next two mean background and outside."""
    rows = np.full(shape, len(sites), np.int32)
    rows.flat[sites] = np.arange(len(sites))
    reach = np.abs(offsets).max()
    rows = np.pad(rows, reach, constant_values=len(sites) + 1)
    strides = np.array(rows.strides) // rows.itemsize
    centres = strides @ (np.array(np.unravel_index(sites, shape)) + reach)
    return [rows.take(centres + shift) for shift in offsets @ strides]
