"""From a plain trial to nodes."""

from dataclasses import replace
from pathlib import Path

from GMMRegistrationLib.trial.scene_trial import SceneTrial
from GMMRegistrationLib.trial.scene_view import copy_frames
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import transform_points
from osteoshape.registration.trial import Trial
from osteoshape.scene.nodes import Scene, free_name, removed_on_failure
from osteoshape.scene.steps import Steps

# A calibration does not say where along the rays the detector is, and no pose depends on it.
DETECTOR_MM = 1200.0
_CLEARANCE_MM = 150.0


def import_trial(trial: Trial, scene: Scene, path: Path | None) -> Steps[SceneTrial]:
    sequences = []
    for view in trial.views:
        sequences.append((yield from copy_frames(view, _detector_mm(view.camera, trial))))
    added = SceneTrial.create(scene)
    with removed_on_failure(added.remove):
        if path and not any(view.clinical for view in trial.views):
            name = path.parent.name if path.stem.casefold() == "trial" else path.stem
            added.browser.SetName(free_name(scene, name))
        for view, sequence in zip(trial.views, sequences, strict=True):
            added.add_view(view, sequence)
        for bone in trial.bones:
            frame = trial.tracked_frames[0] if bone.start_frame is None else bone.start_frame
            added.add_bone(replace(bone, start_frame=frame), bone.space)
        added.set_file(path)
        added.set_side(trial.side)
        added.set_hold_rig(trial.hold_rig)
        added.set_frame_range(trial.frame_range)
        added.joint_setup.write(trial.joint_setup)
        added.set_events(trial.events, {})
        added.browser.SetSelectedItemNumber(trial.tracked_frames[0])
    return added


def _detector_mm(camera: Camera, trial: Trial) -> float:
    """Far enough from the source for the frames not to hide the bones."""
    depths = [
        transform_points(camera.extrinsic @ bone.start, bone.mesh.vertices)[:, 2].max()
        for bone in trial.bones
        if bone.start is not None
    ]
    return max([DETECTOR_MM, *(float(depth) + _CLEARANCE_MM for depth in depths)])
