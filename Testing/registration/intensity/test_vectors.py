"""The kernels that work in whole vectors, beside plain sums."""

import numpy as np
import pytest

from osteoshape.lanes import LANES
from osteoshape.registration.initialisation.translations import correlate
from osteoshape.registration.intensity.match import block_match


@pytest.mark.parametrize("side", [3, 15, 17, 35])
def test_every_translation_gets_the_weighted_sum_of_its_pixels(side):
    rng = np.random.default_rng(side)
    image, weights = rng.random((60, 64), np.float32), rng.random(11, np.float32)
    ys, xs = rng.integers(0, 20, (2, 11))
    scores = np.zeros((side, side + LANES), np.float32)
    correlate(image.ravel(), 64, (64 * ys + xs).astype(np.uint64), weights, side, scores)
    parts = [image[y : y + side, x : x + side] for y, x in zip(ys, xs, strict=True)]
    assert scores[:, :side] == pytest.approx(np.tensordot(weights, parts, 1), rel=1e-5)


@pytest.mark.parametrize("shift", [(0, 0), (1, -4), (4, 3)])
def test_a_match_is_the_correlation_over_the_best_that_each_block_can_reach(shift):
    ours = np.random.default_rng(0).normal(size=(45, 39)).astype(np.float32)
    theirs = ours + 2 * np.roll(ours, shift, (0, 1))
    here = best = 0
    for top in range(4, 41, 12):
        for left in range(4, 35, 12):
            block = slice(top, min(top + 12, 41)), slice(left, min(left + 12, 35))
            moves = [(y, x) for y in range(-4, 5) for x in range(-4, 5)]
            sums = {m: np.sum(ours[block] * np.roll(theirs, m, (0, 1))[block]) for m in moves}
            here, best = here + sums[0, 0], best + max(sums.values())
    assert block_match(ours, theirs, 12) == pytest.approx(here / best, rel=1e-4)
