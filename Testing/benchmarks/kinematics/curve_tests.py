"""How often a study's comparisons find a difference: where there is none, and where there is."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from osteoshape.kinematics.study.permutation import ALPHA, compare_curves
from Testing.benchmarks.common import table

STUDIES, POINTS = 2000, 51
BUMP = 2 * np.exp(-(((np.arange(POINTS) - 20) / 5) ** 2))


def subjects(random, count, sd=1.0, skewed=False, reach=None):
    """Curves of unit SD: an offset and a smooth wave. Each may end as early as `reach`."""
    waves = gaussian_filter1d(random.normal(size=(count, POINTS)), 4, mode="wrap") * 3.77
    rows = (waves + random.normal(size=(count, 1))) / 2**0.5
    rows = sd * (np.exp(rows) - np.exp(0.5)) / 2.16 if skewed else sd * rows
    if reach:
        rows[np.arange(POINTS) > random.uniform(reach, 1, (count, 1)) * POINTS] = np.nan
    return rows


def rates(sizes, paired=False, first={}, second={}):  # noqa: B006
    random = np.random.default_rng(2)
    found = []
    for study in range(STUDIES):
        curves = [
            (subjects(random, sizes[0], **first), subjects(random, sizes[1], **second))
            for _ in range(2)
        ]
        tests = compare_curves(curves, paired, 100, study)
        found.append([(tests[0].p <= ALPHA).any(), any((t.p_all <= ALPHA).any() for t in tests)])
    differing = [
        (subjects(random, sizes[0], **first) + BUMP, subjects(random, sizes[1], **second))
        for _ in range(STUDIES // 10)
    ]
    power = np.mean([(t.p[15:26] <= ALPHA).any() for t in compare_curves(differing, paired, 500)])
    return [f"{rate:.1%}" for rate in np.mean(found, axis=0)] + [f"{power:.0%}"]


def main():
    skewed, short = {"skewed": True}, {"reach": 0.5}
    rows = {
        "10 and 10 subjects": rates((10, 10)),
        "6 and 14, skewed": rates((6, 14), False, skewed, skewed),
        "10 and 10, one group's curves ending early": rates((10, 10), False, short),
        "10 and 10, one with twice the SD": rates((10, 10), False, {"sd": 2}),
        "6 and 14, the 6 with twice the SD": rates((6, 14), False, {"sd": 2}),
        "10 pairs": rates((10, 10), True),
        "10 pairs, skewed, ending early": rates((10, 10), True, skewed | short, skewed | short),
    }
    titles = "Design", "False, by `p`", "False, by `p_all`", "Found"
    table("curve-tests", titles, [(k, *v) for k, v in rows.items()])


if __name__ == "__main__":
    main()
