"""One shape for a whole sequence, for a bone that has a shape model in place of a CT."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from osteoshape.arrays import Bools, Floats
from osteoshape.errors import InputError
from osteoshape.geometry.rigid import transform_points
from osteoshape.registration.descent import Candidate, assess
from osteoshape.registration.exposures import Exposure, stream_exposures
from osteoshape.registration.field import sample_field
from osteoshape.registration.model import deformable_model
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.refine import Estimate, refine
from osteoshape.registration.search import search
from osteoshape.registration.shape_basis import bump_modes, smoothed
from osteoshape.registration.shape_step import KeyFrame, Shape, shape_step
from osteoshape.registration.sighting import Sighting
from osteoshape.registration.trial import Bone, Trial

_HOPS = 36
_LONGEST_HOP = 10
_KEY_FRAMES = 12
_LEAST_KEY_FRAMES = 4
# Simulated femurs needed 20–55 with the right model, and over 90 with its mirror image.
_MOST_BUMP_ENERGY = 75.0
_STARTS = 4
_SURE_MERIT = 0.8
_KEPT_MERIT = 0.5
# (level, steps), first with the learnt modes alone and then with bumps too.
_ROUGH = ((3, 4), (2, 4))
_DETAILED = ((2, 6), (1, 8), (0, 4))


def fit_shape(
    trial: Trial, bone: Bone, options: TrackingOptions, frame: int = 0, start: Floats | None = None
) -> Bone:
    """Fit the modes of `bone` to frames across the trial, going outwards from `start` in `frame`.

    Returns a rigid bone in the shape model's coordinates, whose `start` is its pose in `frame`.
    """
    start = bone.start if start is None else start
    if start is None:
        raise InputError(f"{bone.name!r} needs a start: a rough pose in the first frame")
    assert bone.modes is not None
    mean, modes = smoothed(bone, bone.modes)
    shape = Shape(mean.mesh, deformable_model(mean), modes, np.zeros(len(modes)))
    fitter = _Fitter(trial, bone.name, options)
    shape, first = fitter.first(shape, frame, start)
    keys = [*fitter.onwards(shape, first, -1), *fitter.onwards(shape, first, 1)]
    chosen = np.unique(np.linspace(0, len(keys) - 1, min(len(keys), _KEY_FRAMES - 1)).astype(int))
    keys = [first, *(fitter.key_frame(shape, *keys[index]) for index in chosen)]
    shape, keys = _iterate(shape, keys, _ROUGH)
    if (imaged := _imaged(shape, keys)).any():
        shape, keys = _iterate(shape.extended(bump_modes(shape.mesh, imaged)), keys, _DETAILED)
    doubt = _doubt(shape.scores[len(modes) :], keys)
    return Bone(bone.name, shape.mesh, keys[0].pose, "bone", doubt=doubt)


def _doubt(bumps: Floats, keys: Sequence[KeyFrame]) -> str:
    """A flexible shape can be made to lie on edges, so support alone would flatter it."""
    if len(keys[0].sightings) == 1:
        return "one view cannot tell a shape model's size from its depth"
    if len(keys) < _LEAST_KEY_FRAMES:
        return "the shape was fitted to too few frames to be checked"
    if bumps @ bumps > _MOST_BUMP_ENERGY:
        return "the shape model had to bend far to fit: wrong side or wrong bone?"
    return ""


class _Fitter:
    def __init__(self, trial: Trial, bone: str, options: TrackingOptions) -> None:
        self._trial, self._bone, self._options = trial, bone, options
        self._fields = [sample_field(view) for view in trial.views]

    def first(self, mean: Shape, frame: int, start: Floats) -> tuple[Shape, KeyFrame]:
        """The mean shape fits too badly to choose between poses, so each gets its own shape."""
        key = self.key_frame(mean, frame, start)
        poses = [start, *self._search(key)[:_STARTS]]
        fits = [_iterate(mean, [replace(key, pose=pose)], _ROUGH) for pose in poses]
        shape, [key] = max(fits, key=lambda fit: _assess(fit[0], fit[1][0]).merit)
        return shape, key

    def onwards(
        self, shape: Shape, first: KeyFrame, direction: int
    ) -> Iterator[tuple[int, Floats]]:
        """Frames in which the rough shape is found, hopping one way from the first."""
        count = self._trial.frame_count
        hop = direction * min(max(count // _HOPS, 1), _LONGEST_HOP)
        frames = range(first.frame + hop, count if direction > 0 else -1, hop)[: 2 * _HOPS]
        usual = max(_assess(shape, first).merit, 0)
        pose = first.pose
        for exposure in self._exposures(frames):
            key = self._sighted(shape, exposure, pose)
            best = _rigid_fit(key, pose)
            if best.merit < _SURE_MERIT * usual:
                found = [_rigid_fit(key, each) for each in self._search(key)[:_STARTS]]
                best = max(best, *found, key=lambda candidate: candidate.merit)
            if best.merit > _KEPT_MERIT * usual:
                pose = best.pose
                yield exposure.frame, pose

    def key_frame(self, shape: Shape, frame: int, pose: Floats) -> KeyFrame:
        [exposure] = self._exposures([frame])
        return self._sighted(shape, exposure, pose)

    def _exposures(self, frames: Sequence[int]) -> Iterator[Exposure]:
        return stream_exposures(self._trial.views, self._fields, frames, 1)

    def _sighted(self, shape: Shape, exposure: Exposure, pose: Floats) -> KeyFrame:
        position = transform_points(pose, shape.model.centre)
        pairs = zip(self._trial.views, exposure.evidence(self._bone), strict=True)
        sightings = [Sighting(shape.model, view.camera, each, position) for view, each in pairs]
        return KeyFrame(exposure.frame, sightings, pose)

    def _search(self, key: KeyFrame) -> list[Floats]:
        reach = self._options.search_mm, self._options.search_degrees
        return search(key.sightings, key.pose, False, *reach)


def _iterate(
    shape: Shape, keys: list[KeyFrame], schedule: Sequence[tuple[int, int]]
) -> tuple[Shape, list[KeyFrame]]:
    for level, steps in schedule:
        for _ in range(steps):
            shape, keys = shape_step(shape, keys, level)
    return shape, keys


def _assess(shape: Shape, key: KeyFrame) -> Candidate:
    return assess(Estimate(key.pose), key.terms(shape, 2))


def _rigid_fit(key: KeyFrame, pose: Floats) -> Candidate:
    estimate, _ = refine(key.sightings, Estimate(pose), 3, False, 3)
    return assess(*refine(key.sightings, estimate, 2, False, 3))


def _imaged(shape: Shape, keys: Sequence[KeyFrame]) -> Bools:
    """The vertices that lie in the field of every view in some frame."""
    imaged = np.zeros(len(shape.mesh.vertices), bool)
    for key in keys:
        world = transform_points(key.pose, shape.mesh.vertices)
        imaged |= np.all([s.evidence.covers(s.camera.project(world), 1) for s in key.sightings], 0)
    return imaged
