"""From a plain trial to nodes."""

from GMMRegistrationLib.scene_trial import SceneTrial
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import transform_points
from osteoshape.registration.trial import Trial

# A calibration does not say where along the rays the detector is, and no pose depends on it.
DETECTOR_MM = 1200.0
_CLEARANCE_MM = 150.0


def import_trial(trial: Trial, target: SceneTrial) -> None:
    for view in trial.views:
        distance = _detector_mm(view.camera, trial)
        added = target.add_view(view, distance)
        for bone_name, outlines in view.outlines.items():
            for frame, outline in outlines.items():
                added.set_outline(bone_name, frame, outline)
    for bone in trial.bones:
        target.add_bone(bone)
    target.set_side(trial.side)


def _detector_mm(camera: Camera, trial: Trial) -> float:
    """Far enough from the source for the frames not to hide the bones."""
    depths = [
        transform_points(camera.extrinsic @ bone.start, bone.mesh.vertices)[:, 2].max()
        for bone in trial.bones
        if bone.start is not None
    ]
    return max([DETECTOR_MM, *(float(depth) + _CLEARANCE_MM for depth in depths)])
