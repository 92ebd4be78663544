"""The axes that a joint uses: the user's own, or those found from the bones' shapes."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.kinematics.axes import bone_kind
from osteoshape.kinematics.axes.finding import FoundAxes, as_femoral_part, find_axes, is_whole
from osteoshape.kinematics.axes.own import check_own_axes, doubt_about
from osteoshape.kinematics.axes.shapes.inertial import inertial_frame
from osteoshape.kinematics.joints import KNEE
from osteoshape.kinematics.joints.pairing import BONES
from osteoshape.kinematics.names import anatomy_of, level_of
from osteoshape.kinematics.skeleton import Skeleton
from osteoshape.registration.joint_setup import JointSpec, Side

_FAR_ENDS = {("hip", "femur"): "proximal femur", ("ankle", "tibia"): "distal tibia"}
_OTHER_END_MM = 150
_UNLIKE_LEVELS = "C1", "C2", "S1"


@dataclass(eq=False)
class JointAxes:
    """
    Attributes:
        frames: The reference's and the moving bone's, unless there are `obstacles`.
        unchecked: The bones that have own axes, on a shape that cannot confirm them.
        has_implant: Whether either has axes that were found as an implant's.
    """

    side: Side | None
    frames: list[Floats] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_implant: bool = False


def joint_axes(skeleton: Skeleton, spec: JointSpec) -> JointAxes:
    found = JointAxes(joint_side(skeleton, spec))
    if spec.type not in (None, "spine") and found.side is None:
        found.obstacles.append("the trial does not say which side it is")
        return found
    found.unchecked = check_own(skeleton, spec)
    for name, part in _parts(spec):
        try:
            axes = _at_joint(skeleton, name, part, found.side)
        except InputError as error:
            found.obstacles.append(f"{name}: {error}")
            continue
        found.frames.append(axes.frame)
        found.notes += [f"{name} {axes.remark}"] if axes.remark else []
        found.has_implant |= axes.is_implant
    if spec.type == "tibiofemoral" and (len(found.unchecked) == 2 or found.has_implant):
        found.notes += _about_side(skeleton, spec, found.side)
    if spec.type in ("tibiofemoral", "hip", "ankle") and not skeleton.setup.mechanical_axes:
        found.notes += [
            "The long axes are estimated from the bone near each joint. For those through the "
            "real hip and ankle, which the models hold, ask for mechanical axes."
            for name in set(spec.bones) - {*skeleton.own, *skeleton.fitted}
            if is_whole(skeleton.meshes[name]) and anatomy_of(name) != "hip"
        ]
    if (
        spec.type == "hip"
        and not skeleton.setup.mechanical_axes
        and spec.moving not in skeleton.own
    ):
        found.notes.append(
            f"{spec.moving} is taken to have the average anteversion, which offsets a person's "
            "internal rotation by about 12°. Mechanical axes, or a zero, take that offset away."
        )
    return found


def joint_side(skeleton: Skeleton, spec: JointSpec) -> Side | None:
    side = skeleton.side(spec)
    if side is None and spec.type == "tibiofemoral":
        part = as_femoral_part(skeleton.meshes[spec.reference])
        return part.side if part else None
    return side


def bone_axes(skeleton: Skeleton, name: str, side: Side | None) -> FoundAxes:
    """For a bone in no joint of a known type: its own or anatomical axes, or else inertial ones."""
    if name in skeleton.own:
        return FoundAxes(skeleton.own[name])
    kind = anatomy_of(name) or ""
    for part in kind, *(end for (_, bone), end in _FAR_ENDS.items() if bone == kind):
        with suppress(InputError):
            return _automatic(skeleton, name, part, side)
    remark = "has its inertial axes: z along its length, x across its width, y through it."
    return FoundAxes(inertial_frame(skeleton.meshes[name]), remark)


def check_own(skeleton: Skeleton, spec: JointSpec) -> list[str]:
    """Refuse own axes that a bone contradicts. Returns the bones whose shapes cannot tell."""
    side = joint_side(skeleton, spec)
    if spec.type is None or (side is None and spec.type != "spine"):
        return []
    return [
        name
        for name, part in _parts(spec)
        if part and name in skeleton.own
        if not check_own_axes(name, skeleton.meshes[name], skeleton.own[name], part, side)
    ]


def _parts(spec: JointSpec) -> list[tuple[str, str | None]]:
    """Each bone, and what it is in this joint."""
    if spec.type is None:
        return [(name, None) for name in spec.bones]
    still, *moves = BONES[spec.type]
    moving = next((each for each in moves if each == anatomy_of(spec.moving)), moves[0])
    parts = [_FAR_ENDS.get((spec.type, bone), bone) for bone in (still, moving)]
    return list(zip(spec.bones, parts, strict=True))


def _at_joint(skeleton: Skeleton, name: str, part: str | None, side: Side | None) -> FoundAxes:
    if part is None:
        return bone_axes(skeleton, name, side)
    if name not in skeleton.own:
        return _automatic(skeleton, name, part, side)
    own = skeleton.own[name]
    # Own axes are for the end that they lie at, if the trial has joints at both.
    if bone_kind(name) and len({k in KNEE for k in skeleton.joint_types(name)}) == 2:
        with suppress(InputError):
            found = _automatic(skeleton, name, part, side)
            if np.linalg.norm((found.frame - own)[:3, 3]) > _OTHER_END_MM:
                return found
    return FoundAxes(own, doubt_about(skeleton.meshes[name], own, part, side))


def _automatic(skeleton: Skeleton, name: str, part: str, side: Side | None) -> FoundAxes:
    if part == "vertebra" and level_of(name) in _UNLIKE_LEVELS:
        raise InputError("it has no pair of endplates; place its axes by hand")
    return find_axes(skeleton.meshes[name], part, side, skeleton.setup.mechanical_axes)


def _about_side(skeleton: Skeleton, spec: JointSpec, side: Side | None) -> list[str]:
    part = as_femoral_part(skeleton.meshes[spec.reference])
    signs = "The side sets the signs of adduction, rotation and lateral shift."
    if part is None or part.side is None:
        return [
            f"Neither {spec.reference} nor {spec.moving} has a natural bone's shape, so nothing "
            f"confirms that this is a {side} knee. {signs}"
        ]
    if part.side != side or skeleton.side(spec) is None:
        stated = f"The trial says {side}" if skeleton.side(spec) else "The trial gives no side"
        shape = f"the flange of {spec.reference} is a {part.side} knee's"
        return [f"{stated}, and {shape}. It is taken as a {side} knee. {signs}"]
    return []
