from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from osteoshape.errors import InputError
from osteoshape.gibbs.field import GibbsField, flat_field, offsets_within, potts
from osteoshape.gibbs.sampler import Chain, marginals, posterior_chain, sample
from osteoshape.gibbs.statistics import cooccurrences, edge_counts
from Testing.support.paper_gibbs import Enumeration, edges, random_field

GRIDS = [
    ((3, 4), 2, [(0, 1), (1, 0), (1, -1), (1, 1), (0, 2), (-2, 3)]),
    ((2, 4), 3, [(0, 1), (1, 0), (-1, 1), (0, 2), (0, 3)]),
    ((2, 2, 3), 2, [(0, 0, 1), (0, 1, 0), (1, 0, 0), (1, -1, 2), (0, 0, 2)]),
    ((2, 2, 2), 3, [(0, 0, 1), (0, 1, 0), (1, 0, 0), (-1, 1, 1)]),
]


def problem(shape, labels, offsets):
    evidence = np.random.default_rng(1).normal(size=(*shape, labels))
    clamped = np.full(shape, -1)
    clamped.flat[[1, 6]] = labels - 1, 0
    return random_field(offsets, labels, seed=0), evidence, clamped


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("given", ["nothing", "image", "image and scribbles"])
def test_marginals_agree_with_enumeration(grid, given):
    field, evidence, clamped = problem(*grid)
    evidence = evidence * (given != "nothing")
    clamped = clamped if "scribbles" in given else None
    exact = Enumeration(field, grid[0], evidence, clamped).marginals()
    assert marginals(field, evidence, clamped, sweeps=30_000) == pytest.approx(exact, abs=0.015)


@pytest.mark.parametrize("grid", GRIDS)
def test_sampled_gradient_is_the_derivative_of_the_exact_likelihood(grid):
    field, evidence, clamped = problem(*grid)

    def log_likelihood(potentials):
        moved = GibbsField(field.offsets, potentials, field.unary)
        given = Enumeration(moved, grid[0], evidence, clamped)
        return given.log_sum - Enumeration(moved, grid[0]).log_sum

    def expected_counts(chain):
        total = 0
        for _ in range(4000):
            chain.sweep(3)
            total += cooccurrences(chain.labels, field.offsets, field.label_count)
        return total / 4000

    gradient = expected_counts(posterior_chain(field, evidence, clamped))
    gradient -= expected_counts(Chain(field, np.zeros(grid[0], int)))
    here = log_likelihood(field.potentials)
    for direction in np.random.default_rng(2).normal(size=(5, *gradient.shape)):
        direction /= np.linalg.norm(direction)
        slope = (log_likelihood(field.potentials + 1e-5 * direction) - here) / 1e-5
        assert (gradient * direction).sum() == pytest.approx(slope, abs=0.06)


def test_cooccurrences_count_each_edge_between_labelled_sites():
    labels = np.random.default_rng(0).integers(-1, 3, (3, 4, 6))
    offsets = np.vstack([offsets_within(2, 3), [(0, 0, -9), (-1, 7, 0)]])
    expected = np.zeros((len(offsets), 4, 4), int)
    for table, offset in zip(expected, offsets, strict=True):
        for site, other in edges(labels.shape, offset):
            table[labels[site], labels[other]] += 1
    assert np.array_equal(cooccurrences(labels, offsets, 3), expected[:, :3, :3])
    assert np.array_equal(edge_counts(labels.shape, offsets), expected.sum(axis=(1, 2)))


def test_chains_run_in_threads_give_what_they_give_alone():
    field = random_field(offsets_within(2, 2), 3, seed=0, spread=0.2)

    def draw(seed):
        return sample(field, (64, 64), 30, seed)

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(draw, range(4)))
    assert np.array_equal(together, [draw(seed) for seed in range(4)])
    assert not np.array_equal(together[0], together[1])


def test_a_mask_keeps_other_sites_and_takes_evidence_for_its_own_alone():
    random = np.random.default_rng(0)
    field = random_field(offsets_within(1, 3), 3, seed=0)
    start, evidence = random.integers(3, size=(5, 6, 7)), random.normal(size=(5, 6, 7, 3))
    mask = random.random(start.shape) < 0.6
    whole, compact = Chain(field, start, evidence, mask), Chain(field, start, evidence[mask], mask)
    assert np.array_equal(whole.marginals(5), compact.marginals(5))
    assert np.array_equal(whole.labels[~mask], start[~mask])


def test_without_offsets_marginals_follow_bayes_rule_however_strong_the_evidence():
    field = flat_field(np.zeros((0, 2), int), 3)
    evidence = np.array([[[-1e30, 0, np.log(3)], [5e4, -np.inf, 0]]])
    expected = np.array([[[0, 0.25, 0.75], [1, 0, 0]]])
    assert marginals(field, evidence) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("field", "start", "evidence", "message"),
    [
        (potts(2, 3, 1), np.zeros((2, 2), int), None, "3-D field"),
        (potts(2, 2, 1), np.full((2, 2), 2), None, "labels 0 to 1"),
        (potts(2, 2, 1e6), np.zeros((2, 2), int), None, "too large"),
        (potts(2, 2, 1), np.zeros((2, 2), int), np.full((2, 2, 2), np.nan), "finite"),
        (potts(2, 2, 1), np.zeros((2, 2), int), np.zeros((2, 2, 3)), "each of 2 labels"),
    ],
)
def test_what_cannot_be_sampled_is_refused(field, start, evidence, message):
    with pytest.raises(InputError, match=message):
        Chain(field, start, evidence)
