"""Where to put a bone that has no pose yet, so that it can be seen and dragged."""

import numpy as np

from GMMRegistrationLib.logic import GMMRegistrationLogic
from GMMRegistrationLib.views.detector import Detector
from osteoshape.arrays import Floats
from osteoshape.geometry.rays import meeting_equations
from osteoshape.geometry.rigid import make_pose
from osteoshape.scene.coordinates import pose_from_ras
from osteoshape.scene.surfaces import model_mesh

_USUAL_SHARE_OF_THE_WAY = 0.8
# Two rays less than about 6° apart say too little of where they meet.
_PARALLEL = 0.0025


def centre_bone(logic: GMMRegistrationLogic, bone: str, frame: int) -> None:
    """Put a bone in the middle of the views. One from a CT stands upright, facing the first."""
    detectors = [Detector.of(view) for view in logic.getViews().values()]
    target = logic.getBones()[bone]
    right, up, to_source = detectors[0].plane[:3, :3].T
    rotation = np.column_stack([-right, to_source, up])
    shift = _middle(detectors) - rotation @ model_mesh(target.model, "RAS").centre
    logic.setPose(bone, frame, pose_from_ras(make_pose(rotation, shift), target.space))


def _middle(detectors: list[Detector]) -> Floats:
    """The point nearest to every central ray, and to the usual depth if they leave that open."""
    first = detectors[0]
    usual = first.source + _USUAL_SHARE_OF_THE_WAY * (first.middle - first.source)
    rays = ((each.source - usual, each.middle - each.source) for each in detectors)
    system, target = meeting_equations(rays)
    middle: Floats = usual + np.linalg.lstsq(system, target, rcond=_PARALLEL)[0]
    return middle
