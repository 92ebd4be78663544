"""Fitting grey values in several frames at once, although each starts from the one before.

The first steps of a fit already say where the next frame should start. So only they wait for one
another, and the rest of each fit runs beside the later frames.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from typing import NamedTuple

from osteoshape.registration.hypothesis import Hypothesis
from osteoshape.registration.intensity.gauss_newton import Descent
from osteoshape.registration.quality import limits
from osteoshape.registration.sequence.frame_fit import Found, FrameFitter
from osteoshape.registration.sequence.motion import Motion
from osteoshape.registration.sequence.stage import Stage
from osteoshape.tasks import Task

_NEAR_VOXELS = 0.6  # A step this short leaves the bone within about a tenth of a voxel.
_SPARE_FRAMES = 6  # These keep the threads busy while a window of frames is being settled.


class _Begun(NamedTuple):
    motions: Mapping[str, Motion]
    fitter: FrameFitter | None = None
    descent: Descent | None = None


class Lookahead:
    """The fits of some bones in each of `frames` in turn, for as long as all are confirmed.

    They depend on `motions` alone. More threads only fit more frames before they are asked for.
    """

    def __init__(self, stage: Stage, frames: Iterator[int], motions: Mapping[str, Motion]) -> None:
        self._stage, self._frames = stage, frames
        self._latest = Task(partial(_Begun, motions))
        self._waiting: deque[tuple[int, Task[Found]]] = deque()
        self._taken: Found = {}
        self._count = 0

    def leads_on(self, leaders: Found, frame: int) -> bool:
        """Whether its last fits were kept as the `leaders`, and `frame` is its next."""
        return (
            bool(self._waiting)
            and self._waiting[0][0] == frame
            and leaders.keys() == self._taken.keys()
            and all(leaders[name].poses is own.poses for name, own in self._taken.items())
            and all(map(limits.is_confirmed, leaders.values()))
        )

    def next(self) -> Found:
        """The fits in the next frame, or none if it is blank or has an outline of theirs."""
        # It reaches further the longer it has held, so that a faint bone wastes little.
        most = min(self._stage.workers.count + _SPARE_FRAMES, self._stage.exposures.room - 1)
        ahead = min(2 * self._count, most)
        for frame in islice(self._frames, max(ahead, 1) + 1 - len(self._waiting)):
            self._latest = Task(partial(self._begin, frame, self._latest))
            self._waiting.append((frame, Task(partial(_finish, self._latest))))
        for _, task in islice(self._waiting, 1, ahead + 1):
            self._stage.workers.offer(task)
        self._count += 1
        self._taken = self._waiting.popleft()[1].result()
        return self._taken

    def stop(self) -> None:
        while self._waiting:
            self._waiting.pop()[1].withdraw()

    def _begin(self, frame: int, before: Task[_Begun]) -> _Begun:
        fitter = FrameFitter(self._stage, self._stage.exposures.get(frame))
        motions = before.result().motions
        if (
            not motions
            or fitter.exposure.blank_view
            or not all(map(fitter.uses_intensity, motions))
        ):
            return _Begun({})
        expected = {name: motion.expected(frame) for name, motion in motions.items()}
        descent = fitter.descent(expected, [k for k in motions if motions[k].steady], {})
        descent.advance(_NEAR_VOXELS)
        near = {k: motions[k].next(frame, *descent.place(k), trusted=True) for k in motions}
        return _Begun(near, fitter, descent)


def _finish(begun: Task[_Begun]) -> dict[str, Hypothesis]:
    _, fitter, descent = begun.result()
    if fitter is None or descent is None:
        return {}
    return {
        name: fitter.with_support(name, fit) if limits.is_confirmed(fit) else fit
        for name, fit in descent.finish().items()
    }
