"""The two steps of tracking that touch the scene: making a job, and applying its results."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields, replace

import numpy as np

from GMMRegistrationLib.bones.pose_table import Row
from GMMRegistrationLib.bones.scene_bone import PLACED, is_placed
from GMMRegistrationLib.trial.scene_trial import SceneTrial
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.volume import Volume
from osteoshape.registration.decisions import Decisions
from osteoshape.registration.fit import Fit, Status, TrackedFrame
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.shape_model.modelled_bone import require_side
from osteoshape.scene.jobs.tracking import TrackingJob
from osteoshape.scene.storage.parameters import load_fields
from osteoshape.workflows.record import Record

_SETTLED_FRAMES = 5


def make_job(
    source: SceneTrial, frames: Iterable[int] | None, bones: Sequence[str] | None
) -> TrackingJob:
    trial = Decisions(corrections=source.corrections).apply(source.to_trial())
    for each in trial.bones:  # The side can be changed after a bone is added.
        require_side(each.name, each.side, trial.side)
    chosen = source.checked_frames(trial.tracked_frames if frames is None else frames)
    if not chosen:
        raise InputError("there are no frames to track in the given range")
    models, starts = [], {}
    for node, bone in zip(source.bones, trial.bones, strict=True):
        model, near = node.shape.unfitted(bone), node.nearest_fit(chosen[0])
        if near and near.frame in chosen[1:]:
            model = replace(model, start=near.pose, start_frame=near.frame)
        elif near and near.pose is not None:
            starts[bone.name] = near.pose
        models.append(model)
    trial = replace(trial, bones=models)
    pinned = {
        (frame, bone.name): pose
        for bone in source.bones
        for frame, pose in bone.results.pins().items()
    }
    options = load_fields(source.node, TrackingOptions)
    names = None if bones is None else [source.bone(name).name for name in bones]
    return TrackingJob(trial, options, chosen, starts, pinned, source.revision, names)


def without_starts(job: TrackingJob) -> TrackingJob:
    bones = [replace(bone, start=None) for bone in job.trial.bones]
    return replace(job, trial=replace(job.trial, bones=bones), starts={})


def neighbour_runs(source: SceneTrial, bone: str, frame: int) -> list[range]:
    """The frames to track again on each side of `frame`, until a few in a row were ok.

    A run stops short of a pinned frame or one that was never tracked.
    """
    results = source.bone(bone).results
    runs = []
    for step, end in ((-1, -1), (1, source.frame_count)):
        stop, settled = frame + step, 0
        while stop != end and settled < _SETTLED_FRAMES and results.pin(stop) is None:
            fit = results.fit(stop)
            if fit is None:
                break
            stop, settled = stop + step, settled + 1 if fit.status == Status.OK else 0
        runs.append(range(frame, stop, step))
    return [run for run in runs if len(run) > 1] or runs[:1]


def apply_fits(target: SceneTrial, job: TrackingJob, fits: Iterable[Fit]) -> None:
    counts = len(target.views), len(target.bones)  # Deleting a node keeps the revision.
    if job.revision != target.revision or counts != (len(job.trial.views), len(job.trial.bones)):
        raise InputError("the trial was closed, or its views or bones changed, during tracking")
    _check_unedited(target, job)
    if isinstance(fits, TrackedFrame):
        earlier = target.record.decisions if target.record else Decisions()
        target.set_record(Record(asdict(job.options), earlier.updated(fits.decisions)))
    bones = {bone.name: bone for bone in target.bones}
    with target.recording():
        for fit in fits:
            bone = bones[fit.bone]
            row, pin = bone.results.row(fit.frame), bone.results.pin(fit.frame)
            given = job.pinned.get((fit.frame, fit.bone))
            if not row.is_held or (job.is_correction and given is None):
                is_snap = job.is_correction and len(job.frames) == 1
                bone.record(_or_placed(fit, row.fit) if is_snap else fit, pinned=False)
            # A held pose is judged at one instant in all views, which is wrong for a late view.
            elif _is_reviewed_fit(row) and fit.surface is None:
                continue
            # If the pose was pinned after the job was made, the fit does not describe it.
            elif pin is not None and given is not None and np.array_equal(pin, given):
                bone.record(replace(fit, pose=pin).reviewed(row.review), row.pinned)


def _is_reviewed_fit(row: Row) -> bool:
    """Whether the user decided on a fitted pose, which has its own status and uncertainty."""
    return row.fit is not None and row.review is not None and row.fit.covariance is not None


def _or_placed(fit: Fit, before: Fit | None) -> Fit:
    """A correction that finds nothing leaves a placed pose, to be moved closer and tried again."""
    if fit.pose is None and before and is_placed(before.unreviewed):
        return replace(before.unreviewed, reason=f"{PLACED}. {fit.reason}", surface=fit.surface)
    return fit


def _check_unedited(target: SceneTrial, job: TrackingJob) -> None:
    """Refuse results if a model or a CT has been edited since the job was made."""
    target.check()
    for bone, then in zip(target.bones, job.trial.bones, strict=True):
        now = bone.to_bone()
        # The job itself changes the surface of a bone that has modes.
        if then.modes is None and not (_same(now.mesh, then.mesh) and _same(now.ct, then.ct)):
            raise InputError(f"the model or the CT of {bone.name!r} was edited during tracking")


def _same(now: Mesh | Volume | None, then: Mesh | Volume | None) -> bool:
    """Compare by value, since a job that has been pickled holds copies."""
    if now is then or now is None or then is None:
        return now is then
    return all(np.array_equal(getattr(now, k.name), getattr(then, k.name)) for k in fields(now))


def take_poses(target: SceneTrial, fits: Iterable[Fit]) -> list[Fit]:
    """Record the fits that have a pose, except in pinned or reviewed frames, and return them."""
    bones = {bone.name: bone for bone in target.bones}
    taken = [
        fit
        for fit in fits
        if fit.pose is not None and not bones[fit.bone].results.row(fit.frame).is_held
    ]
    with target.recording():
        for name, bone in bones.items():
            bone.set_rows({fit.frame: Row(fit) for fit in taken if fit.bone == name})
    return taken
