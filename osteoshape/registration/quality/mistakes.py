"""The usual mistakes in setting up a trial. One is named only if it clearly explains the frames."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.registration.frames.mirrored import MirroredFrames
from osteoshape.registration.hypothesis import Hypothesis
from osteoshape.registration.quality import limits
from osteoshape.registration.sequence.frame_fit import FrameFitter
from osteoshape.registration.sequence.setup import Setup, scaled_bone, scaled_camera, scaled_trial
from osteoshape.registration.sequence.stage import Stage
from osteoshape.registration.shape_model.search import ShapeSearch, judged, mean_shape
from osteoshape.registration.trial import Trial, View

_AGREEING_FRAMES = 2
_SAMPLED_SHARES = (0.5, 0.2, 0.8)
# Of the field's width. Only a bone as thick or as thin as this can be in other units.
_TOO_LARGE, _TOO_SMALL = 1.0, 0.06
# So small a part of a bone matches by chance. A whole pelvis in a small intensifier is narrower.
_FAR_TOO_LARGE = 1.5


def inverted_views(stage: Stage, frame: int, starts: Mapping[str, Floats]) -> list[View] | None:
    """The views with their grey scales put right, if the largest bone then matches this frame."""
    name = next(name for name in stage.bones if name in starts or not starts)
    alone = _alone(stage, name)
    for chosen in _subsets(len(stage.cameras)):
        views = [
            replace(view, inverted=True) if n in chosen else view
            for n, view in enumerate(stage.trial.views)
        ]
        found = _best(alone.with_views(views), frame, starts.get(name), quick=True)
        if limits.is_confirmed(found):
            given = _best(alone, frame, starts.get(name), quick=True)
            if found.score > limits.MISTAKE_CONTRAST * given.score:
                return views
    return None


def is_tiny(stage: Stage) -> bool:
    """So small a model can match clutter, so its unit is checked even if it seems to fit."""
    return _girth(stage) < _TOO_SMALL


def is_oversized(stage: Stage) -> bool:
    return _girth(stage) > _TOO_LARGE


def _girth(stage: Stage) -> float:
    return float(np.median(next(iter(stage.bones.values())).model.mesh.sides)) / stage.field_mm


def refuse_mistakes(stage: Stage, frames: Sequence[int]) -> bool:
    """Raise if another set-up finds the largest bone in several frames, and clearly better.

    Swapped calibrations, flipped frames and a model of the other side are much alike, so all are
    tried, and the best is taken. Returns whether that is the model's mirror image.
    """
    alone = _alone(stage, next(iter(stage.bones)))
    sampled = list(dict.fromkeys(frames[int(share * len(frames))] for share in _SAMPLED_SHARES))
    if is_oversized(alone) and len(alone.cameras) > 1:
        _refuse_units(alone, sampled)
        return False
    tried = [(_best(own, sampled[0]), message, own) for message, own in _corrections(alone)]
    first, message, corrected = max(
        tried, key=lambda each: each[0].score, default=(None, "", alone)
    )
    if first is None or not limits.is_confirmed(first):
        return False
    found, given = [first], [_best(alone, sampled[0])]
    for frame in sampled[1:]:
        if sum(map(limits.is_confirmed, found)) < _AGREEING_FRAMES:
            found.append(_best(corrected, frame))
            given.append(_best(alone, frame))
    agreed = sum(map(limits.is_confirmed, found)) >= min(len(sampled), _AGREEING_FRAMES)
    if not agreed or _total(found) < limits.MISTAKE_CONTRAST * _total(given):
        return False
    if message:
        raise InputError(message)
    return True


def _refuse_units(stage: Stage, frames: Sequence[int]) -> None:
    """Scores grow with a bone's share of the frames, so here its matches are compared."""
    trial, [(name, bone)] = stage.trial, stage.bones.items()
    further = [replace(view, camera=scaled_camera(view.camera, 10)) for view in trial.views]
    corrected, agreeing = _anew(stage, replace(trial, views=further)), 0
    for frame in frames:
        if limits.is_confirmed(found := _best(corrected, frame)):
            agreeing += found.mean_match > _best(stage, frame).mean_match
        if agreeing == min(len(frames), _AGREEING_FRAMES):
            raise InputError(
                f"{name} fits only if the calibrations are in centimetres. "
                'Give each view units = "cm".'
            )
    # The box around a long bone that lies aslant is far wider than the bone.
    points = bone.model.mesh.vertices
    width = np.median(np.ptp(points @ np.linalg.eigh(np.cov(points.T))[1], axis=0))
    if width > _FAR_TOO_LARGE * stage.field_mm:
        raise InputError(
            f"{name} is {width / stage.field_mm:.1f} times as wide as the "
            f"{stage.field_mm / stage.setup.scale:.0f} mm that the views show by their "
            "calibration. Check the 'units' of each view, or cut the model to the part in view."
        )


def _corrections(stage: Stage) -> Iterator[tuple[str, Stage]]:
    """Each mistake's message, with the stage that puts it right. An empty one stops nothing."""
    trial, views, [bone] = stage.trial, stage.trial.views, stage.trial.bones
    only = f"{bone.name} fits only if"
    if is_tiny(stage):
        larger = replace(trial, bones=[scaled_bone(bone, 10)])
        yield (
            f"{only} the models are in centimetres. Scale them to millimetres.",
            _anew(stage, larger),
        )
    for a, b in combinations(range(len(views)), 2):
        if _size(views[a]) == _size(views[b]):
            swapped = list(views)
            swapped[a] = replace(views[a], camera=views[b].camera)
            swapped[b] = replace(views[b], camera=views[a].camera)
            names = f"{views[a].name} and {views[b].name}"
            message = (
                f"{only} the calibrations of {names} are swapped. Check their order in the trial."
            )
            yield message, stage.with_views(swapped)
    # A single view's mirror image is that of the model.
    for chosen in _subsets(len(views)) if len(views) > 1 else ():
        names = " and ".join(views[n].name for n in chosen)
        message = (
            f"{only} the frames of {names} are mirrored left to right. "
            "Change the setting 'mirrored' there."
        )
        flipped = [
            replace(view, frames=MirroredFrames(view.frames), outlines={}) if n in chosen else view
            for n, view in enumerate(views)
        ]
        yield message, stage.with_views(flipped)
    if len(views) == 1 and not bone.mirror_remedy:
        return
    message = bone.mirror_remedy and (
        f"the volume of {bone.name!r} is mirrored, as its mirror image fits the frames far better: "
        f"{bone.mirror_remedy}"
    )
    mirrored = {bone.name: stage.bones[bone.name].mirror_image}
    if bone.modes is not None:
        mesh = bone.mesh.mirrored()
        trial = replace(trial, bones=[replace(bone, mesh=mesh, modes=bone.modes * (-1, 1, 1))])
    yield message, stage.of(trial, replace(stage.setup, bones=mirrored))


def _best(stage: Stage, frame: int, start: Floats | None = None, quick: bool = False) -> Hypothesis:
    [(name, bone)] = stage.bones.items()
    if stage.trial.bones[0].modes is not None:
        fit = judged(*ShapeSearch(stage, name).anywhere(mean_shape(stage.trial.bones[0]), frame))
        return fit if fit.mean_match > limits.SHAPE_MATCH else replace(fit, match=0 * fit.match)
    fitter = FrameFitter(stage, stage.exposures.get(frame))
    stages = stage.anywhere(name) if start is None else [[stage.around(name, start)]]
    found = (
        fitter.search(bone, regions, {}, quick=quick or not fitter.uses_intensity(name))[0]
        for regions in stages
    )
    return max(found, key=lambda each: each.score)


def _total(found: Sequence[Hypothesis]) -> float:
    return sum(max(each.score, 0.0) for each in found)


def _alone(stage: Stage, name: str) -> Stage:
    bones = [bone for bone in stage.trial.bones if bone.name == name]
    return stage.of(replace(stage.trial, bones=bones), stage.setup)


def _anew(stage: Stage, trial: Trial) -> Stage:
    """For a trial whose lengths have changed, and with them its scale."""
    unscaled = scaled_trial(trial, 1 / stage.setup.scale)
    setup = Setup.of(unscaled, stage.workers)
    return stage.of(scaled_trial(unscaled, setup.scale), setup)


def _subsets(count: int) -> list[tuple[int, ...]]:
    """All of them, and then each alone."""
    return list(dict.fromkeys([tuple(range(count)), *((n,) for n in range(count))]))


def _size(view: View) -> tuple[int, int]:
    return view.camera.width, view.camera.height
