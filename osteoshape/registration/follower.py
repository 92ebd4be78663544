"""One bone's way through a run of frames: where to expect it, and how hard to look."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import move_pose, pose_error, pose_motion, transform_points
from osteoshape.registration.descent import Candidate, assess, descend
from osteoshape.registration.fit import Status
from osteoshape.registration.judge import Verdict, judge
from osteoshape.registration.material import looks_opaque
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
_RECOVERY_BELOW = 0.7
_SUPPORT_WORTH_A_JUMP = 0.12
_PREDICTABLE_MM_AND_DEGREES = 1.0
_JUMP_COST_PER_DEGREE = 0.004


@dataclass(frozen=True, eq=False)
class Outcome:
    """The chosen fit and its rivals, with the verdict on it."""

    candidates: Sequence[Candidate]
    verdict: Verdict

    @property
    def candidate(self) -> Candidate:
        return self.candidates[0]

    @property
    def pose(self) -> Floats:
        return self.candidate.pose


class Follower:
    """`opaque` is None until a frame has shown whether the bone is metal."""

    def __init__(
        self, model: Model, opaque: bool | None, start: Floats, options: TrackingOptions
    ) -> None:
        self.model, self.opaque, self.last = model, opaque, start
        self._options = options
        self._recent: list[tuple[int, Floats]] = []
        self._usual_support = _SURE_SUPPORT / _SUPPORT_KEPT
        self._misses = 0
        self._predictable = False

    def glance(self, look: Look, frame: int) -> Outcome:
        """Fit from the expected pose, first shifted to its best match unless motion is smooth."""
        expected = self._expected(frame)
        sightings = self._sightings(look, expected)
        if self._predictable:
            return self._outcome(descend(sightings, [], self._outline_only, close=[expected]))
        starts = search(sightings, expected, self._outline_only, self._options.search_mm / 2, 0.0)
        return self._outcome(descend(sightings, starts, self._outline_only))

    def is_sure(self, outcome: Outcome) -> bool:
        """Whether the fit is so good that searching further could not better it."""
        verdict = outcome.verdict
        return verdict.matched and verdict.support >= _SUPPORT_KEPT * self._usual_support

    def hunt(self, look: Look, frame: int, glanced: Outcome, hints: Sequence[Floats]) -> Outcome:
        """Search around the expected pose; failing that, much more widely.

        `hints` are where the bone would be, had it moved with each of the others.
        """
        mm, degrees = self._options.search_mm, self._options.search_degrees
        expected = self._expected(frame)
        outcome = self._search(look, expected, [glanced.pose, expected, *hints], mm, degrees)
        if outcome.verdict.matched:
            return outcome
        # A bone that has left the field for good must not slow every later frame.
        patient = self._misses < _RECOVERY_EVERY or self._misses % _RECOVERY_EVERY == 0
        if patient and not outcome.verdict.support > _RECOVERY_BELOW:
            around = hints[0] if hints else self.last
            mm, degrees = mm * _RECOVERY_REACH[0], degrees * _RECOVERY_REACH[1]
            recovered = self._search(look, around, [outcome.pose], mm, degrees)
            if recovered.verdict.status is Status.OK:
                return recovered
        # Where nothing matches well, a slightly better fit is no reason to jump.
        sightings = self._sightings(look, expected)
        near = self._outcome(descend(sightings, [], self._outline_only, [expected, *hints]))
        worth_it = outcome.verdict.support > near.verdict.support + _SUPPORT_WORTH_A_JUMP
        return outcome if worth_it or math.isnan(near.verdict.support) else near

    def conclude(self, look: Look, frame: int, outcome: Outcome) -> Outcome:
        """Settle the material if this frame shows it, and remember the frame's result."""
        if self.opaque is None and outcome.verdict.status is not Status.LOST:
            poses = [each.pose for each in outcome.candidates]
            as_bone = descend(self._sightings(look, outcome.pose), [], False, close=poses)
            verdict = judge(as_bone, opaque=False)
            opaque = looks_opaque(as_bone[0]) or (outcome.verdict.matched and not verdict.matched)
            if not opaque:
                outcome = Outcome(as_bone, verdict)
            if outcome.verdict.matched:
                self.opaque = opaque
        self._remember(frame, outcome)
        return outcome

    def hold(self, look: Look, frame: int, pose: Floats) -> Outcome:
        """Judge a pose without moving it, and go on from there."""
        self.last, self._recent, self._misses, self._predictable = pose, [(frame, pose)], 0, False
        estimate = Estimate(pose)
        sightings = self._sightings(look, pose)
        terms = [Term(each, estimate, 0, self._outline_only) for each in sightings]
        return self._outcome([assess(estimate, terms)])

    @property
    def _outline_only(self) -> bool:
        return self.opaque is not False

    def _expected(self, frame: int) -> Floats:
        """The last pose, carried on at constant velocity for up to two steps."""
        if len(self._recent) < 2:
            return self.last
        (earlier, before), (latest, last) = self._recent
        steps = min(max((frame - latest) / ((latest - earlier) or np.inf), 0), 2)
        shift, turn = pose_motion(before, last, self.model.centre)
        return move_pose(last, self.model.centre, steps * shift, steps * turn)

    def _remember(self, frame: int, outcome: Outcome) -> None:
        verdict = outcome.verdict
        surprise = pose_error(self._expected(frame), outcome.pose, self.model.centre)
        self._predictable = verdict.matched and max(surprise) < _PREDICTABLE_MM_AND_DEGREES
        self._misses = 0 if verdict.matched else self._misses + 1
        if verdict.matched:
            self._usual_support = verdict.support
        if verdict.status is not Status.LOST:
            self.last = outcome.pose
            # Velocity from a wrong pose would double its error.
            self._recent = [*self._recent[-1:], (frame, self.last)] if verdict.matched else []

    def _sightings(self, look: Look, pose: Floats) -> list[Sighting]:
        return look(transform_points(pose, self.model.centre))

    def _search(
        self, look: Look, around: Floats, close: Sequence[Floats], mm: float, degrees: float
    ) -> Outcome:
        sightings = self._sightings(look, around)
        starts = search(sightings, around, self._outline_only, mm, degrees)[:_SEARCH_STARTS]
        candidates = descend(sightings, [*starts, around], self._outline_only, close)

        def cost(candidate: Candidate) -> float:
            turned = pose_error(candidate.pose, around, self.model.centre)[1]
            return abs(candidate.merit) * _JUMP_COST_PER_DEGREE * turned - candidate.merit

        return self._outcome(sorted(candidates, key=cost))

    def _outcome(self, candidates: Sequence[Candidate]) -> Outcome:
        return Outcome(candidates, judge(candidates, self._outline_only))
