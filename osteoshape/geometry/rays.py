"""Where rays meet."""

from collections.abc import Iterable

import numpy as np

from osteoshape.arrays import Floats


def meeting_equations(rays: Iterable[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """A and b of A·x = b, for the point x nearest to rays given as (origin, direction).

    A is singular when the rays are parallel.
    """
    system, target = np.zeros((3, 3)), np.zeros(3)
    for origin, direction in rays:
        across = np.eye(3) - np.outer(direction, direction) / (direction @ direction)
        system += across
        target += across @ origin
    return system, target
