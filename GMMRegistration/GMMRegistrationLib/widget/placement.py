"""Where to put a bone that has no pose yet, so that it can be seen and dragged."""

import numpy as np

from GMMRegistrationLib.logic import GMMRegistrationLogic
from GMMRegistrationLib.views.detector import Detector, middle_of
from osteoshape.geometry.rigid import make_pose
from osteoshape.scene.coordinates import pose_from_ras


def centre_bone(logic: GMMRegistrationLogic, bone: str, frame: int) -> None:
    """Put a bone in the middle of the views. One from a CT stands upright, facing the first."""
    detectors = [Detector.of(view) for view in logic.getViews().values()]
    target = logic.getBones()[bone]
    right, up, to_source = detectors[0].plane[:3, :3].T
    rotation = np.column_stack([-right, to_source, up])
    shift = middle_of(detectors) - rotation @ target.centre_in_ras
    logic.setPose(bone, frame, pose_from_ras(make_pose(rotation, shift), target.space))
