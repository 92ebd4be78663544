"""The paper's plain model: the labels as given, at full scale, by maximum likelihood."""

from collections.abc import Sequence

import numpy as np

from osteoshape.arrays import Array
from osteoshape.gibbs.ascent import Progress
from osteoshape.gibbs.field import flat_field, offsets_within
from osteoshape.gibbs.learning import learn_field
from osteoshape.gibbs.options import PriorOptions
from osteoshape.gibbs.prior import Prior
from osteoshape.gibbs.statistics import frequencies

_RADIUS = {2: 6, 3: 3}
_OFFSETS = 8


def plain_prior(
    classes: Sequence[Array], count: int, options: PriorOptions, progress: Progress | None
) -> Prior:
    dimensions = classes[0].ndim
    candidates = offsets_within(options.radius or _RADIUS[dimensions], dimensions)
    start = flat_field(candidates[: options.offsets or _OFFSETS], count)
    field = learn_field(classes, start, seed=options.seed, progress=progress)
    found = frequencies(classes, field.offsets, count)
    return Prior(field, np.arange(count), np.arange(count), found.pairs, found.labels)
