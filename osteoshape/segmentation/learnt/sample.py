"""Label maps drawn from a prior alone, to see what it has learnt."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.gibbs import sampler
from osteoshape.segmentation.learnt.belief_propagation import grow_shapes
from osteoshape.segmentation.prior import Prior

_MOST_SAMPLE_CELLS = 2**22
_MOST_GROWN_CELLS = 2**19


def sample_prior(prior: Prior, shape: Sequence[int], seed: int = 0) -> Array:
    """A label map of `shape` cells: a Gibbs sample, or grown shapes for a closed-form prior."""
    if len(shape) != prior.field.dimensions or min(shape) < 2:
        raise InputError(f"the prior needs {prior.field.dimensions} sizes of at least 2 cells")
    most = _MOST_GROWN_CELLS if prior.edge_weight else _MOST_SAMPLE_CELLS
    if np.prod(shape, dtype=float) > most:
        raise InputError(f"a sample may have at most {most:,} cells; ask for a smaller size")
    if weight := prior.edge_weight:
        rounds = grow_shapes(prior.field, weight, prior.part_frequencies, tuple(shape), seed)
        with threadpool_limits(1):
            [parts] = deque(rounds, 1)
    else:
        parts = sampler.sample(prior.field, tuple(shape), seed=seed)
    return np.asarray(prior.label_values[prior.part_classes[parts]])
