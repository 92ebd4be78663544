"""Following every bone of a trial through its frames."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import as_pose
from osteoshape.registration.exposures import Exposure, stream_exposures
from osteoshape.registration.field import sample_field
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.follower import Follower, Outcome
from osteoshape.registration.model import prepare_model
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.shape_fit import fit_shape
from osteoshape.registration.sighting import Sighting, contour_segments, folds_of
from osteoshape.registration.trial import Bone, Trial


class Tracker:
    """Prepares a trial's models and fields once, then tracks any of its frames.

    A bone with modes gets its shape when it is first tracked, and is rigid in `trial` from then on.
    """

    def __init__(self, trial: Trial, options: TrackingOptions | None = None) -> None:
        self.trial = trial
        self.options = options or TrackingOptions()
        with ThreadPoolExecutor(self._threads) as pool:
            models = pool.map(prepare_model, trial.bones)
            self._fields = list(pool.map(sample_field, trial.views))
            self._models = dict(zip((bone.name for bone in trial.bones), models, strict=True))
        self._opaque = {
            bone.name: None if bone.material == "auto" else bone.material == "metal"
            for bone in trial.bones
        }

    def track(
        self,
        frames: Sequence[int] | None = None,
        starts: Mapping[str, Floats] | None = None,
        pinned: Mapping[tuple[int, str], Floats] | None = None,
        bones: Sequence[str] | None = None,
    ) -> Iterator[list[Fit]]:
        """Yield the fits of each frame in turn, one for each bone.

        Args:
            frames: The frames to track, in order, forwards or backwards. All by default.
            starts: Rough poses in the first of those frames, in place of the bones' own.
            pinned: Poses by frame and bone that are judged but not moved. Tracking goes on
                from them.
            bones: The names of the bones to track. All by default.
        """
        frames = range(self.trial.frame_count) if frames is None else frames
        pinned = {key: as_pose(pose, "a pinned pose") for key, pose in (pinned or {}).items()}
        if not all(0 <= frame < self.trial.frame_count for frame in frames):
            raise InputError(f"the trial's frames run from 0 to {self.trial.frame_count - 1}")
        if not len(frames):
            return
        starts = {**(starts or {}), **{b: p for (f, b), p in pinned.items() if f == frames[0]}}
        starts = self._checked_starts(starts, list(self._models) if bones is None else bones)
        surfaces = self._fit_shapes(frames[0], starts)
        followers = {
            name: Follower(self._models[name], self._opaque[name], start, self.options)
            for name, start in starts.items()
        }
        doubts = {bone.name: bone.doubt for bone in self.trial.bones}
        previous: dict[str, Floats] = {}
        with ThreadPoolExecutor(self._threads) as pool:
            for exposure in stream_exposures(self.trial.views, self._fields, frames, self._threads):
                frame = exposure.frame
                held = {name: pinned[frame, name] for name in followers if (frame, name) in pinned}
                outcomes = self._fit_frame(exposure, followers, held, previous, pool)
                self._opaque |= {name: each.opaque for name, each in followers.items()}
                previous = _trusted(outcomes)
                fits = [_fit(frame, k, outcomes[k], k in held, doubts[k]) for k in followers]
                yield [replace(fit, surface=surfaces.pop(fit.bone, None)) for fit in fits]

    def contour(self, bone: str, view: int, pose: Floats) -> Floats:
        """The contours of a bone in a view, as line segments (n, 2, 2) of pixels."""
        camera = self.trial.views[view].camera
        return contour_segments(self._models[bone], camera, pose, bool(self._opaque[bone]))

    @property
    def _threads(self) -> int:
        return self.options.threads or os.cpu_count() or 1

    def _checked_starts(
        self, given: Mapping[str, Floats], names: Sequence[str]
    ) -> dict[str, Floats]:
        for name in {*given, *names} - self._models.keys():
            raise InputError(f"the trial has no bone named {name!r}")
        starts = {}
        for bone in (bone for bone in self.trial.bones if bone.name in names):
            start = given.get(bone.name, bone.start)
            if start is None:
                raise InputError(f"{bone.name!r} needs a start: a rough pose in the first frame")
            starts[bone.name] = as_pose(start, f"the start of {bone.name!r}")
        return starts

    def _fit_shapes(self, frame: int, starts: dict[str, Floats]) -> dict[str, Mesh]:
        """Make the bones that have modes rigid, and better their `starts`."""
        bones = {bone.name: bone for bone in self.trial.bones}
        names = [name for name in starts if bones[name].modes is not None]

        def fit(name: str) -> tuple[Bone, Floats]:
            start = frame, starts[name]
            return fit_shape(self.trial.views, self._fields, bones[name], *start, self.options)

        with ThreadPoolExecutor(self._threads) as pool:
            for name, (bone, pose) in zip(names, pool.map(fit, names), strict=True):
                bones[name], starts[name], self._models[name] = bone, pose, prepare_model(bone)
                self._opaque[name] = False
        self.trial = replace(self.trial, bones=list(bones.values()))
        return {name: bones[name].mesh for name in names}

    def _fit_frame(
        self,
        exposure: Exposure,
        followers: Mapping[str, Follower],
        held: Mapping[str, Floats],
        previous: Mapping[str, Floats],
        pool: Executor,
    ) -> dict[str, Outcome]:
        """Glance at each bone alone, then hunt for the unsure ones with the help of the rest."""
        frame = exposure.frame

        def glance(name: str) -> Outcome:
            look = partial(self._sightings, exposure, name, {})
            if name in held:
                return followers[name].hold(look, frame, held[name])
            return followers[name].glance(look, frame)

        outcomes = dict(zip(followers, pool.map(glance, followers), strict=True))
        for name, follower in followers.items():
            if name in held:
                continue
            others = {key: pose for key, pose in _trusted(outcomes).items() if key != name}
            metal = {key: pose for key, pose in others.items() if followers[key].opaque}
            look = partial(self._sightings, exposure, name, metal)
            if not follower.is_sure(outcomes[name]):
                moves = [others[k] @ np.linalg.inv(previous[k]) for k in others if k in previous]
                hints = [move @ follower.last for move in moves]
                outcomes[name] = follower.hunt(look, frame, outcomes[name], hints)
            outcomes[name] = follower.conclude(look, frame, outcomes[name])
        return outcomes

    def _sightings(
        self, exposure: Exposure, name: str, metal: Mapping[str, Floats], position: Floats
    ) -> list[Sighting]:
        return [
            Sighting(
                self._models[name],
                view.camera,
                evidence,
                position,
                [folds_of(self._models[k].coarse, view.camera, pose) for k, pose in metal.items()],
            )
            for view, evidence in zip(self.trial.views, exposure.evidence(name), strict=True)
        ]


def _trusted(outcomes: Mapping[str, Outcome]) -> dict[str, Floats]:
    return {name: each.pose for name, each in outcomes.items() if each.verdict.status is Status.OK}


def _fit(frame: int, bone: str, outcome: Outcome, pinned: bool, doubt: str) -> Fit:
    verdict = outcome.verdict
    status, reason = verdict.status, verdict.reason
    if doubt and status is Status.OK:
        status, reason = Status.DOUBTFUL, doubt
    if pinned and status is Status.LOST:
        status = Status.DOUBTFUL
    pose = None if status is Status.LOST else outcome.pose
    return Fit(frame, bone, status, pose, reason, verdict.support, verdict.residual_mm)
