"""One bone's way through a run of frames: where to expect it, and how hard to look."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import move_pose, pose_error, pose_motion, transform_points
from osteoshape.registration.descent import Candidate, assess, descend
from osteoshape.registration.fit import Status
from osteoshape.registration.judge import Verdict, judge
from osteoshape.registration.model import Model
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.refine import Estimate, Term
from osteoshape.registration.search import search
from osteoshape.registration.sighting import Sighting

# The bone's sightings in every view of one frame, given roughly where it is.
Look = Callable[[Floats], list[Sighting]]

_SEARCH_STARTS = 6
_SURE_SUPPORT = 0.85
_SUPPORT_KEPT = 0.93
_RECOVERY_REACH = (3.0, 1.8)
_RECOVERY_EVERY = 4
_JUMP_COST_PER_DEGREE = 0.004


@dataclass(frozen=True, eq=False)
class Outcome:
    candidate: Candidate
    verdict: Verdict

    @property
    def pose(self) -> Floats:
        return self.candidate.pose


class Follower:
    def __init__(self, model: Model, opaque: bool, start: Floats, options: TrackingOptions) -> None:
        self.model, self.opaque, self._options = model, opaque, options
        self.last = start
        self._recent: list[tuple[int, Floats]] = []
        self._usual_support = _SURE_SUPPORT / _SUPPORT_KEPT
        self._misses = 0

    def expected(self, frame: int) -> Floats:
        """The last pose, carried on at constant velocity for up to two steps."""
        if len(self._recent) < 2:
            return self.last
        (earlier, before), (latest, last) = self._recent
        steps = float(np.clip((frame - latest) / ((latest - earlier) or np.inf), 0, 2))
        shift, turn = pose_motion(before, last, self.model.centre)
        return move_pose(last, self.model.centre, steps * shift, steps * turn)

    def glance(self, look: Look, frame: int) -> Outcome:
        """Fit from the expected pose, shifted to where its contours match best."""
        expected = self.expected(frame)
        sightings = self._sightings(look, expected)
        starts = search(sightings, expected, self.opaque, self._options.search_mm / 2, 0.0)
        return _outcome(descend(sightings, starts, self.opaque))

    def is_sure(self, outcome: Outcome) -> bool:
        """Whether the fit is so good that searching further could not better it."""
        verdict = outcome.verdict
        return (
            verdict.status is Status.OK and verdict.support >= _SUPPORT_KEPT * self._usual_support
        )

    def hunt(self, look: Look, frame: int, glanced: Outcome, hints: Sequence[Floats]) -> Outcome:
        """Search around the expected pose; failing that, around the last one and the `hints`."""
        reach = self._options.search_mm, self._options.search_degrees
        expected = self.expected(frame)
        outcome = self._search(look, expected, [glanced.pose, expected, *hints], *reach)
        wider = reach[0] * _RECOVERY_REACH[0], reach[1] * _RECOVERY_REACH[1]
        # A bone that has left the field for good must not slow every later frame.
        patient = self._misses < _RECOVERY_EVERY or self._misses % _RECOVERY_EVERY == 0
        if outcome.verdict.support >= _SUPPORT_KEPT**3 * self._usual_support or not patient:
            return outcome
        centre = hints[0] if hints else self.last
        recovered = self._search(look, centre, [outcome.pose], *wider)
        return recovered if recovered.verdict.status is Status.OK else outcome

    def hold(self, look: Look, pose: Floats) -> Outcome:
        """Judge a pose without moving it."""
        estimate = Estimate(pose)
        terms = [Term(each, estimate, 0, self.opaque) for each in self._sightings(look, pose)]
        return _outcome([assess(estimate, terms)])

    def remember(self, frame: int, outcome: Outcome) -> None:
        status = outcome.verdict.status
        self._misses = 0 if status is Status.OK else self._misses + 1
        if status is Status.LOST:
            return
        self.last = outcome.pose
        # Velocity from a doubtful pose would double its error.
        self._recent = [*self._recent[-1:], (frame, outcome.pose)] if status is Status.OK else []
        if status is Status.OK:
            self._usual_support = outcome.verdict.support

    def restart(self, frame: int, pose: Floats) -> None:
        self.last, self._recent, self._misses = pose, [(frame, pose)], 0

    def _sightings(self, look: Look, pose: Floats) -> list[Sighting]:
        return look(transform_points(pose, self.model.centre))

    def _search(
        self, look: Look, around: Floats, others: Sequence[Floats], mm: float, degrees: float
    ) -> Outcome:
        sightings = self._sightings(look, around)
        starts = search(sightings, around, self.opaque, mm, degrees)[:_SEARCH_STARTS]
        candidates = descend(sightings, [*starts, *others], self.opaque)

        def preference(candidate: Candidate) -> float:
            turned = pose_error(candidate.pose, around, self.model.centre)[1]
            return abs(candidate.merit) * _JUMP_COST_PER_DEGREE * turned - candidate.merit

        return _outcome(sorted(candidates, key=preference))


def _outcome(candidates: Sequence[Candidate]) -> Outcome:
    return Outcome(candidates[0], judge(candidates))
