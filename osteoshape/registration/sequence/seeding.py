"""Finding the bones in frames spread through the trial, and following them outwards from there."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.registration.hypothesis import Hypothesis, in_each_view
from osteoshape.registration.initialisation.search import Region
from osteoshape.registration.quality import limits
from osteoshape.registration.sequence.beam import Beams, TrackPoint
from osteoshape.registration.sequence.frame_fit import Found, FrameFitter

# No frame is further than this from one that was searched, so a joint in 8 frames is found.
_SPACING = 4
_FAILURES_PER_WIDE_SEARCH = 2
_FIRST_TRIES = 2  # These may be closer together, as in a short trial.
_FAILURES_PER_WIDENING = (30, 3)  # With no bone in the frame, and with others to start from.

WRONG_SIDE = "Its mirror image fits better. Is this the other limb, or a model of the other side?"


class Seeder:
    """`after_failure` is called with each frame in which no bone was found, until one has been,
    and with whether a mirror image has fitted."""

    def __init__(self, beams: Beams, after_failure: Callable[[int, bool], None]) -> None:
        self._beams, self._stage, self._after_failure = beams, beams.stage, after_failure
        self._searched: dict[str, list[int]] = defaultdict(list)
        self._failures: Counter[tuple[str, bool]] = Counter()
        self._searches: Counter[str] = Counter()
        # So few frames may be separate postures, and each is then searched in its own right.
        self._may_be_stills = len(beams.frames) < _SPACING
        self.mirrored: set[str] = set()
        self.confirmed: set[str] = set()
        self.vouched: set[str] = set()  # By the user, or by a neighbour in the same scan.

    def start_from(self, place: int, starts: dict[str, Floats]) -> list[str]:
        """Fit bones from the user's rough poses. Returns those that were found."""
        fitter, found = self._beams.fitter(place), []
        for name in (name for name in self._stage.bones if name in starts):
            others = self._beams.leaders(place)
            hypotheses = self._near(fitter, name, starts[name], others)
            best = hypotheses[0]
            has_neighbour = any((name, other) in self._stage.joints for other in others)
            could_be_ok = limits.is_confirmed(best) and not has_neighbour
            if could_be_ok and self._is_mirror_image(fitter, place, name, best, others):
                continue
            if self._keep(fitter, place, name, hypotheses, others):
                found.append(name)
        if not self.confirmed:
            self._after_failure(self._beams.frames[place], bool(self.mirrored))
        return found

    def pin(self, place: int, name: str, pose: Floats) -> None:
        """The track takes what each view shows there. The pose itself would tell the frames
        around it, and the rig, that no view is late or displaced."""
        fitter, others = self._beams.fitter(place), self._beams.leaders(place, but=[name])
        own = fitter.hold(name, pose, others)
        if len(self._stage.cameras) > 1 and len(self._beams.frames) > 1:
            seen = self._near(fitter, name, pose, others, limits.is_certain(own))[0]
            own = seen if limits.is_confirmed(seen) else own
        if own.on_intensity and limits.is_recognised(own):
            self._stage.on_intensity[name], self._stage.opaque[name] = True, False
        elif self._stage.opaque[name] is None and limits.is_confirmed(own):
            self._stage.opaque[name] = fitter.looks_opaque(name, own, others)
        self._beams.points[place][name] = [TrackPoint.first(own, fitter.exposure.frame)]
        self._beams.pinned[place, name] = pose
        self.vouched.add(name)

    def fill(self, names: Sequence[str]) -> None:
        """Search wherever one of these bones has no confirmed pose, furthest from earlier tries."""
        while (place := self._next_place(names)) is not None:
            wanted = [name for name in names if self._is_missing(place, name)]
            found = self._seed(place, wanted)
            for direction in 1, -1:
                self._beams.sweep(place, direction, found)
            if not self.confirmed:
                self._after_failure(self._beams.frames[place], bool(self.mirrored))

    def _near(
        self, fitter: FrameFitter, name: str, pose: Floats, others: Found, is_close: bool = False
    ) -> list[Hypothesis]:
        """The fits from a pose that the user gave, the best first."""
        poses = in_each_view(pose, len(self._stage.cameras))
        own = fitter.follow({name: poses}, [name] if is_close else [], others)[name]
        if limits.is_certain(own):
            return [own, *fitter.twins(self._stage.bones[name], own, others)]
        return self._search(fitter, name, [[self._stage.around(name, poses[0])]], others, [poses])

    def _is_missing(self, place: int, name: str) -> bool:
        points = self._beams.points[place].get(name)
        if not points or (place, name) in self._beams.pinned:
            return not points
        leader = points[0].hypothesis
        is_enough = limits.is_certain if self._wants_second_opinion(name) else limits.is_confirmed
        return not is_enough(leader)

    def _wants_second_opinion(self, name: str) -> bool:
        """Contours tell a near miss from the truth less well, so they may be sought twice."""
        on_contours = self._stage.on_intensity[name] is False
        if not on_contours or self._searches[name] >= 2 or name in self.vouched:
            return False
        leaders = (self._beams.leaders(place).get(name) for place in self._beams.open)
        return len(self._stage.cameras) == 1 or not any(h and limits.is_certain(h) for h in leaders)

    def _next_place(self, names: Sequence[str]) -> int | None:
        places, best, chosen = np.array(self._beams.open), 0.0, None
        for name in names:
            missing = np.array([self._is_missing(place, name) for place in places])
            company = np.array([bool(self._beams.leaders(place, [name])) for place in places])
            searched = self._searched[name]
            tried = np.abs(places[:, None] - [*searched[-len(places) :], -1e9]).min(axis=1)
            # A bone's own track has already tried the frames just past its ends.
            tracked = np.abs(places[:, None] - [*places[~missing], -1e9]).min(axis=1)
            failures = np.where(company, *(self._failures[name, each] for each in (True, False)))
            spacing = _SPACING * (1 + failures // np.array(_FAILURES_PER_WIDENING)[1 * company])
            is_short = len(searched) < _FIRST_TRIES and len(self._beams.frames) < 3 * _SPACING
            is_short |= self._may_be_stills
            due = (
                missing
                & (tried >= (1 if is_short else spacing))
                & (tracked >= (1 if is_short else 2))
            )
            to_end = np.minimum(places - places[0], places[-1] - places)
            room = due * (np.minimum.reduce([tried, tracked, 2 * to_end + 2]) + 1e-3 * to_end)
            if room.max() > best:
                best, chosen = room.max(), int(places[room.argmax()])
        return chosen

    def _seed(self, place: int, names: Sequence[str]) -> list[str]:
        """Each bone that is found helps to find the next. An empty frame is soon given up."""
        fitter, found = self._beams.fitter(place), []
        is_first = not any(self._searched.values())
        for name in names:
            self._searched[name].append(place)
        # The two largest take turns to go first, unless one has been found before.
        leads = sorted(names[:2], key=lambda k: (k not in self.confirmed, self._failures[k, False]))
        for name in leads[: 1 + is_first]:
            if not self._company(place, name) and self._find(fitter, place, name):
                found.append(name)
        for name in names:
            if name not in found and self._company(place, name) and self._find(fitter, place, name):
                found.append(name)
        return found

    def _regions(self, place: int, name: str, others: Found) -> list[list[Region]]:
        """Neighbours keep their relation through a trial, so a known one spares the wide search."""
        stage, beams = self._stage, self._beams
        if not others:
            return stage.anywhere(name)
        known = [] if self._may_be_stills or self._wants_second_opinion(name) else beams.open
        for near in sorted(known, key=lambda each: abs(each - place)):
            both = self._company(near, "")
            if name in both and (other := next((k for k in others if k in both), None)):
                pose = others[other].pose @ np.linalg.inv(both[other].pose) @ both[name].pose
                return [[stage.around(name, pose, 1.5)]]
        regions = stage.beside(name, others)
        is_due = self._failures[name, True] % _FAILURES_PER_WIDE_SEARCH == 0
        return regions if is_due or self._may_be_stills else regions[:1]

    def _company(self, place: int, name: str) -> Found:
        leaders = self._beams.leaders(place, but=[name])
        return {other: each for other, each in leaders.items() if limits.is_confirmed(each)}

    def _find(self, fitter: FrameFitter, place: int, name: str) -> bool:
        if fitter.exposure.blank_view and not fitter.exposure.has_outline(name):
            return False
        stage, others = self._stage, self._company(place, name)
        regions = self._regions(place, name, others)
        found = self._search(fitter, name, regions, others)
        best = found[0]
        self._searches[name] += 1
        self._failures[name, bool(others)] += not limits.is_confirmed(best)
        # A neighbour in the same scan vouches for the side, and for a pose that is not confirmed.
        vouched = any((name, other) in stage.joints for other in others)
        if not vouched:
            if self._is_mirror_image(fitter, place, name, best, others):
                return False
            if not limits.stands_out(best, len(stage.cameras)):
                return False
        return self._keep(fitter, place, name, found, others, vouched)

    def _search(
        self,
        fitter: FrameFitter,
        name: str,
        stages: Sequence[Sequence[Region]],
        others: Found,
        close: Sequence[Floats] = (),
    ) -> list[Hypothesis]:
        """Each set of regions in turn, until a pose is confirmed."""
        bone, found = self._stage.bones[name], list[Hypothesis]()
        for regions in stages:
            more = fitter.search(bone, regions, others, close)
            # Among all rotations a faint bone always finds some that score higher than its own.
            is_clear = limits.is_confirmed(more[0]) or limits.is_partly_hidden(more[0], 0.0)
            if not found or is_clear or stages[0][0].is_global:
                found = fitter.distinct(name, found + more)
            if limits.is_confirmed(found[0]):
                return found
        is_new = (
            self._stage.on_intensity[name] is None and len(self._searched[name]) <= _FIRST_TRIES
        )
        if is_new and not limits.is_recognised(found[0]):
            # The CT may be of no use: another kind of scan, or out of register with the model.
            contours = fitter.search(bone, stages[0], others, close, on_intensity=False)
            if limits.is_confirmed(contours[0]):
                return contours
        return found

    def _is_mirror_image(
        self, fitter: FrameFitter, place: int, name: str, best: Hypothesis, others: Found
    ) -> bool:
        """In one view the difference is slight, and only many frames together can tell it."""
        if best.least_match > limits.SIDED_MATCH or len(self._stage.cameras) == 1:
            return False
        if not limits.is_recognised(best) and not (others and self._failures[name, True] == 1):
            return False
        mirror = fitter.mirror_image(name, best, others)
        if not limits.is_confirmed(mirror) or mirror.score < limits.MIRROR_CONTRAST * best.score:
            return False
        self._beams.failures[place][name] = WRONG_SIDE
        self.mirrored.add(name)
        return True

    def _keep(
        self,
        fitter: FrameFitter,
        place: int,
        name: str,
        found: list[Hypothesis],
        others: Found,
        vouched: bool = True,
    ) -> bool:
        """The first pose that matches also shows how the bone is to be fitted from then on."""
        stage, opaque = self._stage, self._stage.opaque[name]
        if opaque is None and not found[0].on_intensity and limits.is_recognised(found[0]):
            stage.opaque[name] = fitter.looks_opaque(name, found[0], others)
            found = fitter.distinct(name, [fitter.refine(name, each, others) for each in found])
        best = found[0]
        if not (limits.is_recognised(best) if vouched else limits.is_confirmed(best)):
            stage.opaque[name] = opaque
            return False
        if stage.on_intensity[name] is None and not fitter.exposure.has_outline(name):
            stage.on_intensity[name] = best.on_intensity
        stage.opaque[name] = bool(stage.opaque[name])
        if vouched:
            self.vouched.add(name)
        if limits.is_confirmed(best):
            self.confirmed.add(name)
        frame = fitter.exposure.frame
        return self._beams.add(place, name, [TrackPoint.first(each, frame) for each in found])
