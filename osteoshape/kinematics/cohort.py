"""Many trials' curves on one time scale, with their mean and spread by group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Floats, Ints

PERCENT = np.arange(101)

# By joint and curve, a value for each of a trial's frames; NaN where the frame does not count.
Curves = Mapping[tuple[str, str], Floats]


@dataclass(frozen=True, eq=False)
class GroupCurve:
    """One curve of one joint in one group, at each of `PERCENT`.

    Attributes:
        trials: By name, each trial's own values.
        count: How many of them have a value.
        sd: Their sample standard deviation; NaN for fewer than two.
    """

    group: str
    joint: str
    curve: str
    trials: Mapping[str, Floats]
    count: Ints
    mean: Floats
    sd: Floats


def summarise_cohort(trials: Mapping[str, Curves], groups: Mapping[str, str]) -> list[GroupCurve]:
    """Both arguments are by trial name. Every trial weighs the same, whatever its length."""
    summaries = []
    for key in dict.fromkeys(key for curves in trials.values() for key in curves):
        series = {name: curves[key] for name, curves in trials.items() if key in curves}
        for group in sorted({groups[name] for name in series}):
            members = {name: resample(series[name]) for name in series if groups[name] == group}
            count, mean, sd = _moments(list(members.values()))
            summaries.append(GroupCurve(group, *key, members, count, mean, sd))
    return summaries


def resample(values: Floats) -> Floats:
    """Linearly, from the first frame at 0% to the last at 100%. No gap is bridged."""
    before, remainder = np.divmod(PERCENT * (len(values) - 1), 100)
    after = before + (remainder > 0)
    return np.asarray(values[before] + (values[after] - values[before]) * remainder / 100)


def _moments(rows: Sequence[Floats]) -> tuple[Ints, Floats, Floats]:
    count = np.isfinite(rows).sum(axis=0)
    mean = np.nansum(rows, axis=0) / np.where(count > 0, count, np.nan)
    squares = np.nansum((np.array(rows) - mean) ** 2, axis=0)
    return count, mean, np.sqrt(squares / np.where(count > 1, count - 1, np.nan))
