"""Gauss–Newton on the grey values, with overlapping bones fitted together."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Bools, Floats
from osteoshape.compiled import brief_kernel
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import transform_points
from osteoshape.registration.frames.evidence import FrameEvidence
from osteoshape.registration.hypothesis import Hypothesis, moved, offsets_of, shown_in, tied_system
from osteoshape.registration.intensity.comparison import DrrComparison, in_view
from osteoshape.registration.intensity.density import VOXEL_MM, Density
from osteoshape.tasks import Workers

_MOST_STEPS = (10, 7, 7)
# In voxels of the level. Only the finest level needs to settle precisely.
_SETTLED = (0.05, 0.15, 0.15)
_LONGEST_STEP = 1.5
_MOST_BOOST = 5.0


@dataclass(frozen=True, eq=False)
class IntensityFitter:
    """One frame of every view, and the bones that have a CT.

    `finest` is the binning of each view at level 0.
    """

    cameras: Sequence[Camera]
    frames: Sequence[FrameEvidence]
    densities: Mapping[str, Density]
    workers: Workers
    finest: Sequence[int]

    def fit(
        self,
        poses: Mapping[str, Floats],
        moving: Sequence[str],
        level: int,
        held: bool = False,
        rigid: bool = False,
    ) -> dict[str, Hypothesis]:
        """Fit the `moving` bones, or only judge them if they are `held`."""
        return Descent(self, poses, moving, level, held, rigid).finish()

    def imaged_part(self, name: str, poses: Floats) -> tuple[Floats, float, Bools]:
        """Its middle and its RMS radius, and the views that show enough of it."""
        points = self.densities[name].outline
        seen = np.zeros((len(poses), len(points)), bool)
        for own, camera, frame, pose in zip(seen, self.cameras, self.frames, poses, strict=True):
            if (pixels := in_view(camera, pose, points)[:2].T).size:
                own |= frame.covers(pixels, 1)
        anywhere = np.logical_or.reduce(seen)
        weights = anywhere if np.count_nonzero(anywhere) > 3 else np.ones_like(anywhere)
        return *_middle_and_radius(points, weights), shown_in(seen.sum(axis=1))


class Descent:
    """A fit that is under way, from `poses` (views, 4, 4).

    The bones in it that are not `moving` are drawn where they are. In a `rigid` fit, the views'
    poses move as one.
    """

    def __init__(
        self,
        fitter: IntensityFitter,
        poses: Mapping[str, Floats],
        moving: Sequence[str],
        level: int,
        held: bool = False,
        rigid: bool = False,
    ) -> None:
        self._poses, self._level, self._held, self._rigid = dict(poses), level, held, rigid
        self._workers, self._indices = fitter.workers, range(len(fitter.cameras))
        self._parts = {name: fitter.imaged_part(name, poses[name]) for name in moving}
        self._offsets = {k: offsets_of(poses[k], part[0]) for k, part in self._parts.items()}

        def compare(n: int) -> DrrComparison:
            own = {name: each[n] for name, each in poses.items()}
            view = fitter.cameras[n], fitter.frames[n]
            return DrrComparison(*view, fitter.densities, own, moving, level, fitter.finest[n])

        self._views = self._workers.map(compare, self._indices)
        # Each bone's poses and blocks where it was last drawn, and the steps taken since.
        self._linearised: dict[str, tuple[Floats, list[Floats]]] = {}
        self._steps: dict[str, Floats] = {}
        self._count = 0

    def advance(self, voxels: float = 0.0) -> None:
        """Take steps until none is longer than this, or until no more are allowed."""
        while self._count < _MOST_STEPS[self._level] and (
            not self._count or max(map(_length, self._steps.values()), default=0.0) > voxels
        ):
            by_view = self._workers.map(self._linearise, self._indices)
            for name in by_view[0]:
                self._step(name, [each[name] for each in by_view])
            self._count += 1

    def place(self, name: str) -> tuple[Floats, Floats, float]:
        """A bone's poses so far, with the middle and the radius of its imaged part."""
        return self._poses[name], *self._parts[name][:2]

    def finish(self) -> dict[str, Hypothesis]:
        self.advance()
        names, fits = list(self._parts), {}
        measures = self._workers.map(lambda view: [view.measure(k) for k in names], self._views)
        for name, figures in zip(names, np.transpose(measures, (1, 2, 0)), strict=True):
            (pivot, radius, shown), (poses, blocks) = self._parts[name], self._linearised[name]
            scores, matches = np.where(shown, figures, np.nan)
            score = float(np.nansum(scores))
            fits[name] = Hypothesis(poses, pivot, radius, blocks, score, matches, True)
        return fits

    def _linearise(self, n: int) -> dict[str, Floats]:
        for name in self._steps:
            self._views[n].draw(name, self._poses[name][n])
        names = self._steps or self._parts
        pivots = {k: transform_points(self._poses[k][n], self._parts[k][0]) for k in names}
        return self._views[n].systems(pivots)

    def _step(self, name: str, by_view: Sequence[Floats]) -> None:
        (pivot, radius, shown), earlier = self._parts[name], self._steps.pop(name, None)
        blocks = [each * n for each, n in zip(by_view, shown, strict=True)]
        self._linearised[name] = self._poses[name], blocks
        lever = np.array([1, 1, 1, radius, radius, radius]) / VOXEL_MM[self._level]
        systems = np.array([each.sum(axis=0) for each in blocks])
        system = tied_system(systems, self._offsets[name], lever, 1.0, self._rigid)
        step = np.linalg.solve(system[:, :-1], system[:, -1]).reshape(-1, 6) * lever
        if not self._held and _length(step) > _SETTLED[self._level]:
            self._steps[name] = step
            motion = _boosted(step, earlier) / lever
            self._poses[name] = moved(self._poses[name], pivot, motion)
            self._offsets[name] += motion


@brief_kernel
def _middle_and_radius(points: Floats, chosen: Bools) -> tuple[Floats, float]:
    middle, squares, share = np.zeros(3), 0.0, 1 / np.count_nonzero(chosen)
    for axis in range(3):
        total = total_squares = 0.0
        for n in range(len(points)):
            total += chosen[n] * points[n, axis]
            total_squares += chosen[n] * points[n, axis] ** 2
        middle[axis] = share * total
        squares += share * total_squares - middle[axis] ** 2
    return middle, math.sqrt(abs(squares))


def _length(step: Floats) -> float:
    return max(math.hypot(*each) for each in step.tolist()) + 1e-12


def _boosted(step: Floats, previous: Floats | None) -> Floats:
    """Detail that the frames lack makes steps too short. Like steps in a row show by how much."""
    boost = 1.0
    if previous is not None:
        along = float(np.vdot(step, previous))
        if along > 0.8 * np.linalg.norm(step) * np.linalg.norm(previous):
            boost = 1 / max(1 - along / np.vdot(previous, previous), 1 / _MOST_BOOST)
    return step * min(boost, _LONGEST_STEP / _length(step))
