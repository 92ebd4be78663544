"""Finding the side and the rotation of each joint in a scan."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from osteoshape.arrays import Array, Floats
from osteoshape.geometry.boxes import box_of
from osteoshape.segmentation.checks.doubts import agreement, fits
from osteoshape.segmentation.checks.layout import groups
from osteoshape.segmentation.learnt.posture.posture import Posture, Postures
from osteoshape.segmentation.prior import Prior

_STEP_DEGREES = 10 * np.eye(3, dtype=int)
_MOST_DEGREES = (60, 30, 30)  # A leg rolls about its length more than it leans.
_LEAST_GAIN = 0.02  # Less may be only another person's build.
_MOST_RETRIES = 3

Solver = Callable[[Prior, Floats], Floats]


@dataclass(frozen=True, eq=False)
class _Attempt:
    posture: Posture
    probabilities: Floats
    classes: Array


def in_best_postures(prior: Prior, evidence: Floats, solve: Solver) -> tuple[Floats, Postures]:
    """The cells' probabilities, and the postures. Two legs each have their own.

    Args:
        solve: Gives a prior's probabilities for a piece of `evidence`.
    """
    coarse = solve(prior, evidence)
    postures = []
    for whole in groups(coarse.argmax(axis=-1) > 0) if prior.together else ():
        box = box_of(whole, margin=int(np.abs(prior.field.offsets).max()))
        group = whole[box]
        best = _best(prior, evidence[box], group, coarse[box], solve)
        coarse[box][group] = best.probabilities[group]
        postures.append((whole, best.posture))
    return coarse, postures


def _best(prior: Prior, evidence: Floats, group: Array, plain: Floats, solve: Solver) -> _Attempt:
    """Of the postures that pass the checks, the one that agrees best with the examples."""

    def attempt(posture: Posture) -> _Attempt:
        found = plain if posture == Posture() else solve(posture.of(prior), evidence)
        return _Attempt(posture, found, found.argmax(axis=-1) * group)

    def refined(posture: Posture) -> Iterator[_Attempt]:
        yield (last := attempt(posture))
        for _ in range(_MOST_RETRIES if prior.edge_weight else 0):  # The sampler is too slow.
            if (turned := _suggested(prior, last)) == last.posture:
                return
            yield (last := attempt(turned))

    tried = list(refined(Posture()))
    if not fits(prior, tried[0].classes, Posture()):
        tried += refined(Posture(mirrored=True))
    elif len(tried) == 1:
        return tried[0]
    passing = [each for each in tried if fits(prior, each.classes, each.posture)]
    return max(passing or tried[:1], key=lambda each: agreement(prior, each.classes, each.posture))


def _suggested(prior: Prior, found: _Attempt) -> Posture:
    """The posture that best explains the labels found. Scoring costs far less than solving."""
    score, posture = cache(partial(agreement, prior, found.classes)), found.posture
    while score(best := max(_nearby(posture), key=score)) > score(posture):
        posture = best
    return posture if score(posture) > score(found.posture) + _LEAST_GAIN else found.posture


def _nearby(posture: Posture) -> Iterator[Posture]:
    for degrees in posture.degrees + np.vstack([_STEP_DEGREES, -_STEP_DEGREES]):
        if (np.abs(degrees) <= _MOST_DEGREES).all():
            yield replace(posture, degrees=tuple(degrees.tolist()))
