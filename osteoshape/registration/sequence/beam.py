"""A few hypotheses for each bone, carried from frame to frame in either direction."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.registration.frames.exposures import FRAMES_AHEAD
from osteoshape.registration.hypothesis import Hypothesis
from osteoshape.registration.quality import limits
from osteoshape.registration.sequence.frame_fit import Found, FrameFitter
from osteoshape.registration.sequence.lookahead import Lookahead
from osteoshape.registration.sequence.motion import Motion
from osteoshape.registration.sequence.stage import Stage

_WIDTH = 3
_MOST_DEFICIT = 0.3
_MOST_MISSES = 3
_MATCH_KEPT = 0.92


@dataclass(frozen=True, eq=False)
class TrackPoint:
    """A hypothesis on its way through the frames.

    Attributes:
        deficit: The logarithm of the leader's score over its own, summed along its track.
    """

    hypothesis: Hypothesis
    motion: Motion
    deficit: float = 0.0

    @classmethod
    def first(cls, hypothesis: Hypothesis, frame: int) -> "TrackPoint":
        return cls(hypothesis, Motion(frame, hypothesis.poses, hypothesis.pivot))

    def next(self, hypothesis: Hypothesis, frame: int) -> "TrackPoint":
        trusted = limits.is_confirmed(hypothesis) and limits.is_confirmed(self.hypothesis)
        place = hypothesis.poses, hypothesis.pivot, hypothesis.radius
        if math.isnan(hypothesis.contrast):
            hypothesis = replace(hypothesis, contrast=self.hypothesis.contrast)
        return TrackPoint(hypothesis, self.motion.next(frame, *place, trusted), self.deficit)


def _is_leap(before: TrackPoint, after: TrackPoint) -> bool:
    is_better = before.hypothesis.least_match < _MATCH_KEPT * after.hypothesis.least_match
    return is_better and limits.is_confirmed(after.hypothesis) and not after.motion.steady


class Beams:
    """The hypotheses in the frames of a run that are still open, by their place in `frames`.

    Attributes:
        points: By place and bone, the leader first.
        pinned: By place and bone, the poses that the user has fixed.
        failures: By place and bone, why nothing was kept there.
    """

    def __init__(self, stage: Stage, frames: Sequence[int]) -> None:
        self.stage, self.frames = stage, frames
        self.points: dict[int, dict[str, list[TrackPoint]]] = defaultdict(dict)
        self.pinned: dict[tuple[int, str], Floats] = {}
        self.failures: dict[int, dict[str, str]] = defaultdict(dict)
        self.open = range(0)
        self._lookaheads: dict[int, Lookahead] = {}

    def fitter(self, place: int, direction: int = 0) -> FrameFitter:
        places = (place + direction * n for n in range(1, FRAMES_AHEAD + 1))
        upcoming = [self.frames[each] for each in places if each in self.open and direction]
        return FrameFitter(self.stage, self.stage.exposures.get(self.frames[place], upcoming))

    def leaders(self, place: int, but: Iterable[str] = ()) -> dict[str, Hypothesis]:
        points, left_out = self.points[place], set(but)
        return {
            k: points[k][0].hypothesis for k in self.stage.bones if k in points.keys() - left_out
        }

    def add(self, place: int, name: str, points: Sequence[TrackPoint]) -> bool:
        """Keep the best few with those already there. Returns whether the leader is a new pose."""
        known = self.points[place].get(name, [])
        points = [each for each in points if limits.is_recognised(each.hypothesis)]
        if not points:
            return False
        best = max(each.hypothesis.score for each in [*points, *known])
        points = [
            replace(each, deficit=each.deficit + math.log(best / each.hypothesis.score))
            for each in [*points, *(replace(each, deficit=0.0) for each in known)]
        ]
        kept: list[TrackPoint] = []
        for point in sorted(points, key=lambda each: each.deficit):
            if not any(self.stage.are_same(name, k.hypothesis, point.hypothesis) for k in kept):
                kept.append(point)
        least = kept[0].deficit
        kept = [replace(each, deficit=each.deficit - least) for each in kept[:_WIDTH]]
        self.points[place][name] = kept
        return not known or not self.stage.are_same(name, known[0].hypothesis, kept[0].hypothesis)

    def sweep(self, start: int, direction: int, names: Iterable[str]) -> None:
        """Follow bones from a place until they are lost, or join a track that is already there.

        A track that leaps to a much better pose had drifted, so that pose is followed back too.
        """
        live = {name: self.points[start][name] for name in self.stage.bones if name in names}
        for place, name in self._follow(start, direction, live):
            leader = TrackPoint.first(self.points[place][name][0].hypothesis, self.frames[place])
            self._follow(place, -direction, {name: [leader]})

    def _follow(
        self, start: int, direction: int, live: dict[str, list[TrackPoint]]
    ) -> list[tuple[int, str]]:
        """Returns the places at which a bone leapt."""
        misses: Counter[str] = Counter()
        place, leaps = start + direction, []
        while live := {k: own for k, own in live.items() if self._goes_on(place, k, misses[k])}:
            fitter = self.fitter(place, direction)
            if not fitter.exposure.blank_view or any(map(fitter.exposure.has_outline, live)):
                others = self.leaders(place, but=live)
                leaders = {name: own[0] for name, own in live.items()}
                fits = self._followed(fitter, place, direction, leaders, others)
                for name in list(live):
                    company = {
                        k: v for k, v in fits.items() if k != name and limits.is_confirmed(v)
                    }
                    points = self._advance(
                        fitter, name, live[name], fits[name], others | company, misses[name]
                    )
                    if not any(limits.is_recognised(each.hypothesis) for each in points):
                        in_view = np.isfinite(fits[name].match).any()
                        misses[name] += 1 if in_view else _MOST_MISSES
                        self.failures[place].setdefault(
                            name, "" if in_view else "It is out of view."
                        )
                    elif self.add(place, name, points):
                        live[name], misses[name] = self.points[place][name], 0
                        fits[name] = live[name][0].hypothesis
                        if _is_leap(leaders[name], live[name][0]):
                            leaps.append((place, name))
                    else:
                        del live[name]
            place += direction
        return leaps

    def _followed(
        self,
        fitter: FrameFitter,
        place: int,
        direction: int,
        leaders: Mapping[str, TrackPoint],
        others: Found,
    ) -> dict[str, Hypothesis]:
        """Bones that are fitted to grey values, and need no others drawn, are fitted ahead."""
        on_intensity, frame = self.stage.on_intensity, self.frames[place]
        ahead, fits = {k: point for k, point in leaders.items() if on_intensity[k]}, {}
        if ahead and not any(map(on_intensity.get, others)):
            known = self._lookaheads.get(direction)
            if not (known and known.leads_on({k: p.hypothesis for k, p in ahead.items()}, frame)):
                if known:
                    known.stop()
                places = range(place, len(self.frames) if direction > 0 else -1, direction)
                motions = {name: point.motion for name, point in ahead.items()}
                frames = (self.frames[each] for each in places)
                known = self._lookaheads[direction] = Lookahead(self.stage, frames, motions)
            fits = dict(known.next())
        rest = {name: point.motion for name, point in leaders.items() if name not in fits}
        expected = {name: motion.expected(frame) for name, motion in rest.items()}
        return fitter.follow(expected, [k for k in rest if rest[k].steady], others) | fits

    def _goes_on(self, place: int, name: str, misses: int) -> bool:
        if place not in self.open or (place, name) in self.pinned or misses >= _MOST_MISSES:
            return False
        known = self.points[place].get(name)
        return not (known and limits.is_certain(known[0].hypothesis))

    def _advance(
        self,
        fitter: FrameFitter,
        name: str,
        live: Sequence[TrackPoint],
        followed: Hypothesis,
        others: Found,
        misses: int,
    ) -> list[TrackPoint]:
        """Every live hypothesis in the next frame, and more if the leader now fits worse."""
        frame, bone, leader = fitter.exposure.frame, self.stage.bones[name], live[0]
        points = [leader.next(followed, frame)]
        for point in live[1:]:
            if point.deficit < _MOST_DEFICIT:
                steady = [name] if point.motion.steady else []
                own = fitter.follow({name: point.motion.expected(frame)}, steady, others)[name]
                points.append(point.next(own, frame))
        found = []
        kept = followed.least_match > _MATCH_KEPT * leader.hypothesis.least_match
        if not limits.is_certain(followed) and not (kept and limits.is_confirmed(followed)):
            expected = leader.motion.expected(frame)
            region = self.stage.around(name, expected[0], 1.0 + min(misses, 1))
            found = fitter.search(bone, [region], others, [expected, *self._hints(leader, others)])
        elif len(points) == 1 or self.stage.are_same(name, followed, points[1].hypothesis):
            found = fitter.twins(bone, followed, others)
        # A pose that was already being followed keeps its own deficit.
        for each in found:
            same = (p for p in points if self.stage.are_same(name, p.hypothesis, each))
            if (twin := next(same, None)) is None:
                points.append(leader.next(each, frame))
            elif each.score > twin.hypothesis.score:
                better = leader.next(each, frame).hypothesis
                motion = replace(twin.motion, poses=better.poses, pivot=better.pivot)
                points[points.index(twin)] = TrackPoint(better, motion, twin.deficit)
        return points

    def _hints(self, leader: TrackPoint, others: Found) -> list[Floats]:
        """Where the bone would be if it had moved with the largest of the others."""
        earlier = self.points[self.frames.index(leader.motion.frame)]
        return [
            each.poses @ np.linalg.inv(earlier[other][0].hypothesis.poses) @ leader.hypothesis.poses
            for other, each in others.items()
            if other in earlier
        ][:1]
