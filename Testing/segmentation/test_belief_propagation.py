import itertools

import numpy as np
import pytest
from scipy import special

from osteoshape.gibbs.statistics import frequencies
from osteoshape.segmentation.learnt.belief_propagation import (
    closed_form_field,
    propagate_beliefs,
    spread_offsets,
)


def enumerated(field, evidence):
    """The marginals of equation (1), summed over every labelling."""
    *shape, count = evidence.shape
    sites = list(np.ndindex(*shape))
    every = np.array(list(itertools.product(range(count), repeat=len(sites))))
    labels = dict(zip(sites, every.T, strict=True))
    scores = sum((evidence[site] + field.unary)[labels[site]] for site in sites)
    for site, (offset, table) in itertools.product(
        sites, zip(field.offsets, field.potentials, strict=True)
    ):
        if (other := tuple(site + offset)) in labels:
            scores = scores + table[labels[site], labels[other]]
    chances = special.softmax(scores)
    return np.reshape([np.bincount(labels[site], chances) for site in sites], evidence.shape)


def learnt_field(shape):
    # Part 1 always lies before part 2, so an offset that is read backwards shows.
    example = np.pad(np.ones((3,) * len(shape), int), 1)
    example[2:] *= 2
    offsets = spread_offsets(1, len(shape), 13)
    found, weight = frequencies([example], offsets, 3), 2.5 / len(offsets)
    return closed_form_field(offsets, found.pairs, found.labels, weight), weight


@pytest.mark.parametrize("shape", [(3, 3), (2, 2, 2)])
def test_a_site_among_certain_ones_gets_its_exact_marginal(shape):
    (field, weight), rng = learnt_field(shape), np.random.default_rng(0)
    for site in np.ndindex(shape):
        evidence = 60 * np.eye(3)[rng.integers(3, size=shape)]
        evidence[site] = rng.normal(size=3) - field.unary
        exact = enumerated(field, evidence)
        assert propagate_beliefs(field, weight, evidence) == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("shape", [(3, 3), (2, 2, 2)])
def test_beliefs_are_near_the_exact_marginals(shape):
    field, weight = learnt_field(shape)
    errors = []
    for evidence in np.random.default_rng(0).normal(0, 2, (20, *shape, 3)):
        exact, alone = enumerated(field, evidence), special.softmax(evidence + field.unary, axis=-1)
        beliefs = propagate_beliefs(field, weight, evidence)
        errors.append([np.abs(each - exact).mean() for each in (beliefs, alone)])
    error, without_messages = np.mean(errors, axis=0)
    assert error < 0.1
    assert error < 0.8 * without_messages
