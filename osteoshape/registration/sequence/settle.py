"""From the hypotheses in a window of frames to one fit for each bone and frame."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from osteoshape.geometry.rigid import transform_points
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.hypothesis import Hypothesis
from osteoshape.registration.quality import limits
from osteoshape.registration.quality.status import judge, jumps, wrong_size
from osteoshape.registration.quality.uncertainty import covariance_at
from osteoshape.registration.rig.estimate import RigEstimator
from osteoshape.registration.rig.fusion import fuse, view_motions
from osteoshape.registration.sequence.agreement import (
    Agreed,
    Tracks,
    agreed_poses,
    at_true_depths,
    beside,
    confirmed_only,
)
from osteoshape.registration.sequence.beam import Beams
from osteoshape.registration.sequence.seeding import WRONG_SIDE, Seeder
from osteoshape.registration.sequence.setup import scaled_pose
from osteoshape.registration.sequence.viterbi import Choice, choose

_SAMPLED_FRAMES = 6
_DELAY_ROUNDS = 2
_REGISTER_MM = 15.0
# An error of calibration across the beams can be seen. One as large along them cannot, and it
# moves a pose by more than itself where the views are not at right angles.
_SD_PER_OFFSET = 1.5

NOT_FOUND = "It was not found in the frames that were searched. Give it a start."
_OUT_OF_REGISTER = "Its model and its CT fit in different places. Check that they are in register."
_JUMP = "It jumps away from the frames on either side."
_FLIPPED = (
    "The mirror image of {} fits better. Either the frames are flipped, so that the view needs "
    "'mirrored', or the model is of the other side."
)


def _overruled(fit: Fit, veto: str, doubt: str, pinned: bool) -> Fit:
    """A fit with what its whole track says. The user's own pose is never taken away."""
    if veto and fit.status is not Status.LOST:
        fit = replace(fit, status=Status.LOST, reason=veto)
    elif doubt and fit.status is Status.OK:
        fit = replace(fit, status=Status.DOUBTFUL, reason=doubt)
    if fit.status is not Status.LOST:
        return fit
    if pinned:
        return replace(fit, status=Status.DOUBTFUL)
    return Fit(fit.frame, fit.bone, Status.LOST, None, fit.reason, fit.support)


class Settler:
    """`established` names the bones whose tracks are mostly confirmed, with views that agree."""

    def __init__(self, beams: Beams, seeder: Seeder, rig: RigEstimator) -> None:
        self._beams, self._stage, self._seeder, self._rig = beams, beams.stage, seeder, rig
        self.established: set[str] = set()
        self._out_of_register: dict[str, bool] = {}
        self._mirror_scores: dict[str, list[tuple[float, float]]] = {
            k: [] for k in beams.stage.bones
        }

    def fits(self, places: range, earliest: int) -> Iterator[list[Fit]]:
        """The frames from `earliest` to the last open one all have a say in those at `places`."""
        stage, frames = self._stage, self._beams.frames
        settling = [frames[place] for place in places]
        choices = {name: self._choose(name, earliest) for name in stage.bones}
        tracks: Tracks = {
            name: {frames[place]: each.hypothesis for place, each in own.items()}
            for name, own in choices.items()
        }
        for rounds_left in reversed(range(_DELAY_ROUNDS + 1)):
            self._rig.add(list(confirmed_only(tracks).values()), settling)
            if not (rounds_left and any(error.delay for error in self._rig.errors)):
                break
            tracks = at_true_depths(self._beams, tracks, self._rig.errors, places)
            self._rig.undo()
        agreed = agreed_poses(self._beams, tracks, self._rig.errors, places)
        flipped = [name for name, own in choices.items() if self._is_flipped(name, own, places)]
        columns = [
            self._column(bone.name, places, choices[bone.name], tracks, agreed, flipped)
            for bone in stage.trial.bones
        ]
        yield from map(list, zip(*columns, strict=True))

    def _column(
        self,
        name: str,
        places: range,
        choices: Mapping[int, Choice],
        tracks: Tracks,
        agreed: Mapping[tuple[int, str], Agreed],
        flipped: Sequence[str],
    ) -> list[Fit]:
        """One bone's fits, judged one by one and then as a track."""
        beams, track = self._beams, tracks[name]
        confirmed = confirmed_only({name: track})[name]
        established = 2 * len(confirmed) > len(track)
        fits, matched = [], False
        for place in places:
            frame = beams.frames[place]
            if place not in choices:
                fits.append(Fit(frame, name, Status.LOST, None, self._why_lost(place, name)))
                continue
            own, others = agreed[place, name], beside(tracks, name, frame)
            judged = own.hypothesis if (place, name) in beams.pinned else track[frame]
            choice = replace(choices[place], hypothesis=judged)
            fits.append(self._fit(place, name, choice, own, others, established))
            matched |= limits.is_confirmed(own.hypothesis)
        if established and matched:
            self.established.add(name)
        veto = ""
        if name in flipped:
            veto = _FLIPPED.format("the model")
        elif not (matched or name in self.established or name in self._seeder.vouched):
            veto = NOT_FOUND
        doubt = _FLIPPED.format(flipped[0]) if flipped else self._size_doubt(name, confirmed)
        jumped = jumps(self._stage, name, track)
        return [
            _overruled(
                fit, veto, _JUMP if fit.frame in jumped else doubt, (place, name) in beams.pinned
            )
            for place, fit in zip(places, fits, strict=True)
        ]

    def _choose(self, name: str, earliest: int) -> dict[int, Choice]:
        points = self._beams.points
        seen = [place for place in range(earliest, self._beams.open.stop) if name in points[place]]
        frames = [[each.hypothesis for each in points[place][name]] for place in seen]
        return dict(zip(seen, choose(frames, partial(self._stage.separation, name)), strict=True))

    def _size_doubt(self, name: str, track: Mapping[int, Hypothesis]) -> str:
        sampled = list(track)
        return wrong_size(
            [
                fuse(
                    track[frame], *view_motions(track, frame, self._rig.errors), self._stage.cameras
                )
                for frame in sampled[:: len(sampled) // _SAMPLED_FRAMES + 1]
            ],
            self._stage.bones[name].model.coarse.vertices,
        )

    def _is_flipped(self, name: str, choices: Mapping[int, Choice], places: range) -> bool:
        """Whether one view shows the model's mirror image, which differs only in perspective."""
        scores, own = self._mirror_scores[name], [place for place in places if place in choices]
        if len(self._stage.cameras) > 1 or not own:
            return False
        if len(scores) < 2 * _SAMPLED_FRAMES:
            for place in own[:: len(own) // _SAMPLED_FRAMES + 1]:
                chosen, others = choices[place].hypothesis, self._beams.leaders(place, [name])
                mirror = self._beams.fitter(place).mirror_image(name, chosen, others)
                scores.append((chosen.score, mirror.score))
        ours, theirs = np.sum(scores, axis=0)
        return bool(theirs > limits.MIRROR_CONTRAST * ours)

    def _fit(
        self,
        place: int,
        name: str,
        choice: Choice,
        agreed: Agreed,
        others: Mapping[str, Hypothesis],
        established: bool,
    ) -> Fit:
        stage, frame = self._stage, self._beams.frames[place]
        own, fused = agreed.hypothesis, agreed.fused
        errors = self._rig.errors
        status, reason = judge(stage, name, choice, own, fused, errors, others, established)
        if own.on_intensity and status is Status.OK and self._is_out_of_register(place, name, own):
            status, reason = Status.DOUBTFUL, _OUT_OF_REGISTER

        scale = stage.setup.scale
        points = np.array([own.pivot, stage.bones[name].model.centre])
        lengths = np.repeat([1 / scale, 1], 3)
        covariance = covariance_at(fused.covariance, *transform_points(fused.pose, points))
        covariance *= np.outer(lengths, lengths)
        known = max(view.calibration_sd_mm for view in stage.trial.views)
        offset_mm = max(known, max(error.offset_mm for error in errors) / scale)
        rig_sd = _SD_PER_OFFSET * offset_mm
        covariance[:3, :3] += rig_sd**2 * np.eye(3)
        pose, figures = scaled_pose(fused.pose, 1 / scale), (own.support, own.residual_mm / scale)
        fit = Fit(frame, name, status, pose, reason, *figures, covariance=covariance)
        return replace(fit, rig_sd_mm=rig_sd)

    def _is_out_of_register(self, place: int, name: str, own: Hypothesis) -> bool:
        """Whether the model's contours fit well elsewhere than its CT does. It is asked once."""
        if name not in self._out_of_register:
            near = contours = self._beams.fitter(place).contours_at(name, own)
            if not limits.is_confirmed(contours):
                near = self._beams.fitter(place).contours_at(name, own, _REGISTER_MM)
            is_better = near.score > limits.REGISTER_CONTRAST * max(contours.score, 0)
            mm, degrees = self._stage.separation(name, own, near)
            is_elsewhere = mm > limits.OUT_OF_REGISTER_MM or degrees > limits.SAME_DEGREES
            self._out_of_register[name] = is_better and is_elsewhere and limits.is_confirmed(near)
        return self._out_of_register[name]

    def _why_lost(self, place: int, name: str) -> str:
        if view := self._beams.fitter(place, 1).exposure.blank_view:
            return f"This frame of {view} is blank, or its file is damaged."
        if reason := self._beams.failures[place].get(name):
            return reason
        mirrored = self._seeder.mirrored
        if name in self._seeder.confirmed | self.established:
            return "The model matches nothing in this frame."
        return (
            WRONG_SIDE
            if name in mirrored or (mirrored and not self._seeder.confirmed)
            else NOT_FOUND
        )
