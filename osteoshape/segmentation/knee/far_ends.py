"""Finding where a knee's long bones end, at the hip and at the ankle.

A bone's width at the knee tells its length only roughly, so each far end is matched on its own.
"""

from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from osteoshape.arrays import Bools, Floats
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.segmentation.knee.matching import CoreDistances, Match, match
from osteoshape.segmentation.knee.search import Knee, beside, is_convincing, refined
from osteoshape.segmentation.knee.templates import template

_LENGTHS = np.arange(0.7, 1.3, 0.04)
_TORSIONS = -25, 0, 25
_JOINT_MM = {"femur": 100, "tibia": 25, "fibula": 30}  # From the tip, the reach of other bones.
_SHIFTS_MM = 16 * np.vstack([np.zeros(3), np.eye(3)[:2], -np.eye(3)[:2]])


def find_far_ends(cores: CoreDistances, knee: Knee) -> dict[str, Match]:
    """Those that the scan holds."""
    ends = {name: _along(cores, knee.bones[name]) for name in ("femur", "tibia")}
    ends = {name: end for name, end in ends.items() if is_convincing(end)}
    if tibia := ends.get("tibia"):
        ends["fibula"] = beside(cores.without(tibia), tibia, template("fibula", True), np.zeros(1))
    return ends


def at_joint(end: Match, places: Floats) -> Bools:
    """Which places (n, 3) are level with the joint of a far end, or beyond it."""
    tip = end.points[np.abs(end.points[:, 2]).argmax(), 2]
    heights = transform_points(np.linalg.inv(end.pose), places)[:, 2]
    return np.asarray(np.sign(tip) * (tip - heights) < _JOINT_MM[end.template.name])


def _along(cores: CoreDistances, near: Match) -> Match:
    bone, starts = template(near.template.name, far=True), []
    for length, torsion in product(_LENGTHS, _TORSIONS):
        axes = near.pose[:3, :3] @ Rotation.from_euler("z", torsion, degrees=True).as_matrix()
        for centre in transform_points(near.sized, bone.centre * (1, 1, length) + _SHIFTS_MM):
            starts.append(make_pose(axes, centre - axes @ bone.centre))
    rough = match(cores, bone, np.array(starts), np.geomspace(12, 4, 7), (20, 15), 120, modes=1)
    return refined(cores, rough, np.eye(4))
