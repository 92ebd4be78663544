"""Finding each knee of a scan, and its side.

A femur or a tibia is sought in every orientation at each thick piece of bone. The other bones are
then sought where a knee can have them. Of a left and a right knee, the better match is kept.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.segmentation.knee.matching import CoreDistances, Match, match
from osteoshape.segmentation.knee.prior import BONES
from osteoshape.segmentation.knee.templates import BoneTemplate, template
from osteoshape.shapes.names import Side

_MOST_SEEDS = 16
_LEAST_THICKNESS = 0.3
_KNEE_MM = 60
_ROTATIONS = 300
_LEAST_QUALITY, _QUALITY_ALONE = 0.3, 0.6
_LEAST_SUPPORT_MM2 = 2000
_SIZES = 0.7, 1.4
_FLEXIONS = np.arange(-10.0, 131, 20)
_PATELLA_ANGLES = np.arange(-45.0, 111, 15)
_SHIFTS_MM = 7 * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
_NARROWING = np.geomspace(5, 2, 10)
_MIRROR = np.diag([-1.0, 1, 1, 1])


@dataclass(frozen=True, eq=False)
class Knee:
    """Where each of the four bones lies, or would lie if the scan held it.

    `margin` is the area in mm² by which it matches better than a knee of the other side.
    """

    bones: dict[str, Match]
    margin: float = 0

    @property
    def side(self) -> Side:
        return "left" if np.linalg.det(self.bones["femur"].pose) > 0 else "right"

    @property
    def centre(self) -> Floats:
        return self.bones["femur"].pose[:3, 3]

    @property
    def support(self) -> float:
        return sum(bone.support for bone in self.bones.values())

    @property
    def quality(self) -> float:
        """That of the femur's and the tibia's match together."""
        femur, tibia = self.bones["femur"], self.bones["tibia"]
        return (femur.support + tibia.support) / max(femur.seen + tibia.seen, 1)

    def holds(self, place: Floats) -> bool:
        """Whether a place lies in this knee, or along its femur or tibia."""
        for bone in self.bones["femur"], self.bones["tibia"]:
            if bone.quality > 0 and bone.distances(place[None])[0] < _KNEE_MM / 2:
                return True
        return bool(np.linalg.norm(place - self.centre) < _KNEE_MM)


def find_knees(cores: CoreDistances) -> list[Knee]:
    knees: list[Knee] = []
    for seed in _seeds(cores):
        if any(knee.holds(seed) for knee in knees):
            continue
        name, sides = max(
            ((name, _anchors(cores, name, seed)) for name in ("femur", "tibia")),
            key=lambda each: max(side.support for side in each[1]),
        )
        if not any(map(is_convincing, sides)):
            continue
        other, best = sorted(_around(cores, name, sides), key=lambda knee: knee.support)
        # The tibia's far end is a fair match for its near one, but has no femur upon it.
        is_knee = best.bones[name].quality > _QUALITY_ALONE or best.quality > _LEAST_QUALITY
        if is_knee and not any(knee.holds(best.centre) for knee in knees):
            knees.append(Knee(best.bones, best.support - other.support))
    return knees


def is_convincing(found: Match) -> bool:
    is_adult = _SIZES[0] < found.size < _SIZES[1]
    return is_adult and found.quality > _LEAST_QUALITY and found.support > _LEAST_SUPPORT_MM2


def _seeds(cores: CoreDistances) -> Floats:
    """The middles of the thickest pieces of bone, the thickest first."""
    thickness = ndimage.gaussian_filter(cores.inside, 4.5, output=np.float32, mode="nearest")
    peaks = (thickness == ndimage.maximum_filter(thickness, 9)) & (thickness > _LEAST_THICKNESS)
    order = np.argsort(-thickness[peaks], kind="stable")[:_MOST_SEEDS]
    return np.asarray(np.argwhere(peaks)[order] @ cores.steps)


def _anchors(cores: CoreDistances, name: str, seed: Floats) -> list[Match]:
    """The best left and the best right bone of this name at a seed."""
    bone = template(name)
    turns = Rotation.random(_ROTATIONS, rng=np.random.default_rng(0)).as_matrix()
    starts = np.array([make_pose(turn, seed - turn @ bone.centre) for turn in turns])
    rough = match(cores, bone, starts, np.array([14, 12, 10, 8, 6, 5]), points=90, modes=1)
    # A knee is nearly symmetric, so a left bone's pose is a start for a right one.
    across = make_pose(np.eye(3), (2 * bone.centre[0], 0, 0)) @ _MIRROR
    return [refined(cores, rough, side) for side in (np.eye(4), across)]


def refined(cores: CoreDistances, rough: list[Match], change: Floats) -> Match:
    """The best that comes of the first few rough matches, each with this change of pose."""
    bone, starts = rough[0].template, np.array([each.pose @ change for each in rough[:16]])
    best, *_ = match(cores, bone, starts, np.geomspace(9, 3, 8), points=250, modes=4)
    return match(cores, bone, best.pose[None], _NARROWING)[0]


def _around(cores: CoreDistances, name: str, anchors: list[Match]) -> list[Knee]:
    """The left and the right knee that a matched femur or tibia would belong to."""
    partner, angles = ("tibia", _FLEXIONS) if name == "femur" else ("femur", -_FLEXIONS)
    cores = cores.without(max(anchors, key=lambda found: found.support))
    knees = [
        {name: each, partner: beside(cores, each, template(partner), angles)} for each in anchors
    ]
    best = max((knee[partner] for knee in knees), key=lambda found: found.support)
    if best.quality > 0:
        cores = cores.without(best)
    for knee in knees:
        knee["patella"] = beside(cores, knee["femur"], template("patella"), _PATELLA_ANGLES)
        knee["fibula"] = beside(cores, knee["tibia"], template("fibula"), np.zeros(1))
    return [Knee({bone: knee[bone] for bone in BONES}) for knee in knees]


def beside(cores: CoreDistances, other: Match, bone: BoneTemplate, angles: Floats) -> Match:
    """A bone near its usual place by another, turned about the flexion axis by any of `angles`."""
    starts = []
    for turn in Rotation.from_rotvec(np.outer(angles, (1, 0, 0)), degrees=True).as_matrix():
        axes = other.pose[:3, :3] @ turn
        for centre in transform_points(other.sized, turn @ bone.centre + _SHIFTS_MM):
            starts.append(make_pose(axes, centre - axes @ bone.centre))
    best, *_ = match(cores, bone, np.array(starts), _NARROWING, (7, 10), points=200, modes=4)
    return match(cores, bone, best.pose[None], _NARROWING[3:], (3, 5))[0]
