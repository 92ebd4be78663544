"""The two steps of tracking that touch the scene: making a job, and applying its results."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from GMMRegistrationLib.scene_trial import SceneTrial
from osteoshape.errors import InputError
from osteoshape.registration.fit import Fit
from osteoshape.registration.options import TrackingOptions
from osteoshape.scene.nodes import modifying
from osteoshape.scene.parameters import load_fields
from osteoshape.scene.tracking_job import TrackingJob


def make_job(source: SceneTrial, frames: Iterable[int] | None) -> TrackingJob:
    trial = source.to_trial()
    chosen = source.checked_frames(range(trial.frame_count) if frames is None else frames)
    if not chosen:
        raise InputError("there are no frames to track in the given range")
    starts = {
        bone.name: pose
        for bone in source.bones
        if (pose := bone.nearest_pose(chosen[0])) is not None
    }
    pinned = {
        (frame, bone.name): pose
        for bone in source.bones
        for frame, pose in bone.results.pins().items()
    }
    options = load_fields(source.node, TrackingOptions)
    return TrackingJob(trial, options, chosen, starts, pinned, source.revision)


def apply_fits(target: SceneTrial, job: TrackingJob, fits: Iterable[Fit]) -> None:
    if job.revision != target.revision:
        raise InputError("the trial was closed, or its views or bones changed, during tracking")
    bones = {bone.name: bone for bone in target.bones}
    with modifying(target.browser):
        for fit in fits:
            bone = bones[fit.bone]
            pin = bone.results.pin(fit.frame)
            if pin is None:
                bone.record(fit, pinned=False)
            # A fit says nothing of a pose that was pinned after the job was made.
            elif np.array_equal(pin, job.pinned.get((fit.frame, fit.bone), ())):
                bone.record(replace(fit, pose=pin), pinned=True)
