"""A bone's fits over a trial, as curves and figures."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import pose_error, pose_motion
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.trial import Bone, Trial

Truth = Mapping[tuple[int, str], Floats]


@dataclass(frozen=True, eq=False)
class History:
    """Each curve has a row for each of `fits`, which is NaN where there is no value."""

    bone: Bone
    fits: Sequence[Fit]
    truth: Truth

    @property
    def counts(self) -> dict[Status, int]:
        counts = Counter(fit.status for fit in self.fits)
        return {status: counts[status] for status in Status}

    def commonest_trouble(self) -> str:
        """Why most of the poses that are not ok are so. Reasons that differ in figures are one."""
        kinds: dict[str, list[Fit]] = defaultdict(list)
        for fit in self.fits:
            if fit.status != Status.OK:
                kinds[re.sub(r"\d+\.\d+|\d+%", "", fit.reason)].append(fit)
        if not (fits := max(kinds.values(), key=len, default=[])):
            return ""
        example = f", as in frame {fits[0].frame}" if len({f.reason for f in fits}) > 1 else ""
        return f"in {len(fits)} of those not ok{example}: {fits[0].reason}"

    @property
    def origin(self) -> Fit | None:
        """The fit that motion is measured from: the first that is ok, or else has a pose."""
        placed = [fit for fit in self.fits if fit.pose is not None]
        return min(placed, key=lambda fit: fit.status != Status.OK, default=None)

    def motion(self) -> Floats:
        """The centre's shift (mm) and the turn (a rotation vector in degrees), (n, 2, 3)."""
        motion = np.full((len(self.fits), 2, 3), np.nan)
        if (origin := self.origin) and origin.pose is not None:
            poses = np.array([fit.pose for fit in self.fits if fit.pose is not None])
            moved = pose_motion(origin.pose, poses, self.bone.mesh.centre)
            motion[[fit.pose is not None for fit in self.fits]] = np.stack(moved, axis=1)
        return motion

    def deviations(self) -> Floats:
        """The standard deviations of each frame's own pose, laid out as `motion`."""
        deviations = np.full((len(self.fits), 6), np.nan)
        for row, fit in zip(deviations, self.fits, strict=True):
            if fit.covariance is not None:
                row[:] = np.sqrt(np.diag(fit.covariance))
        return deviations.reshape(-1, 2, 3)

    def quality(self) -> Floats:
        """Support (%) and residual (mm), (n, 2)."""
        return np.reshape([(100 * fit.support, fit.residual_mm) for fit in self.fits], (-1, 2))

    def errors(self) -> Floats:
        """Distance (mm) and angle (degrees) from the true pose, (n, 2)."""
        errors = np.full((len(self.fits), 2), np.nan)
        for row, fit in zip(errors, self.fits, strict=True):
            true = self.truth.get((fit.frame, fit.bone))
            if true is not None and fit.pose is not None:
                row[:] = pose_error(true, fit.pose, self.bone.mesh.centre)
        return errors

    def runs(self) -> list[tuple[Status, int, int]]:
        """Status, first frame and last frame of each stretch of frames that share a status."""
        runs: list[tuple[Status, int, int]] = []
        for fit in self.fits:
            continues = runs and runs[-1][0] == fit.status and runs[-1][2] == fit.frame - 1
            runs.append((fit.status, runs.pop()[1] if continues else fit.frame, fit.frame))
        return runs


def histories(trial: Trial, fits: Sequence[Fit], truth: Truth | None = None) -> list[History]:
    ordered = sorted(fits, key=lambda fit: fit.frame)
    return [
        History(bone, [fit for fit in ordered if fit.bone == bone.name], truth or {})
        for bone in trial.bones
    ]


def worst_first(fits: Sequence[Fit]) -> list[Fit]:
    """Sort by status and then support, taking each bone and status in turn."""
    kinds: dict[tuple[str, Status], list[Fit]] = defaultdict(list)
    for fit in sorted(fits, key=lambda fit: -1 if math.isnan(fit.support) else fit.support):
        kinds[fit.bone, fit.status].append(fit)
    ranks = {
        fit: (status == Status.OK, rank, status != Status.LOST, fit.frame)
        for (_, status), kind in kinds.items()
        for rank, fit in enumerate(kind)
    }
    return sorted(fits, key=ranks.__getitem__)


def median_and_largest(values: Floats) -> tuple[float, float]:
    """The median and the largest of the values that are not NaN."""
    known = values[~np.isnan(values)]
    return (float(np.median(known)), float(known.max())) if known.size else (math.nan, math.nan)
