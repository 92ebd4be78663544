"""One joint's six coordinates: clinical ones where they can be had, and else plain motion."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.kinematics.axes.choice import JointAxes, joint_axes
from osteoshape.kinematics.axes.own import faces_away, impossible_posture
from osteoshape.kinematics.joints import KNEE, Coordinates, Joint, measure_joint, plain_motion
from osteoshape.kinematics.joints.conventions import CONVENTIONS, Convention, cardan
from osteoshape.kinematics.joints.euler import LOCK_DEGREES
from osteoshape.kinematics.joints.pairing import (
    Pair,
    default_reference,
    plain_joint,
    repeated_bone,
    require_order,
)
from osteoshape.kinematics.joints.zero import zero_pose
from osteoshape.kinematics.names import depth_of
from osteoshape.kinematics.skeleton import Skeleton, in_axes
from osteoshape.registration.joint_setup import JointSpec, Side

_BELOW_MM = 5  # Less than any vertebra's height.


@dataclass(frozen=True, eq=False)
class Angles:
    """`has_axes` is false for plain motion. `notes` are for the user."""

    joint: Joint
    coordinates: Coordinates
    side: Side | None
    has_axes: bool
    notes: list[str]


def joint_angles(skeleton: Skeleton, spec: JointSpec, guessed: bool) -> Angles:
    """A joint is `guessed` if the user named neither it nor its bones."""
    require_order(spec)
    if spec.type is None and spec.sequence is None:
        return _plain(skeleton, spec, [], guessed)
    found = joint_axes(skeleton, spec)
    if found.obstacles:
        return _plain(skeleton, spec, found.obstacles, guessed)
    convention = _convention(skeleton, spec, found)
    joint = _measured(skeleton, spec, found.frames, convention)
    if found.unchecked or found.has_implant or spec.type not in KNEE:
        meshes = map(in_axes, [skeleton.meshes[name] for name in spec.bones], found.frames)
        if why := impossible_posture(joint, *meshes):
            return _plain(skeleton, spec, [why], guessed)
    elif spec.type == "patellofemoral" and faces_away(joint):
        # Some patellas are so nearly oval that their shape fits better upside down.
        why = f"by its shape {spec.moving} seems to lie upside down; place its axes by hand"
        return _plain(skeleton, spec, [why], guessed)
    joint, notes = _zeroed(skeleton, joint, convention), found.notes
    if joint.gimbal_lock is not None and joint.gimbal_lock.any():
        first, _, last = (name.replace("_", " ") for name in convention.angles)
        notes.append(
            f"{joint.name} is within {LOCK_DEGREES}° of gimbal lock in {joint.gimbal_lock.sum()} "
            f"of its frames, which gimbal_lock marks. There {first} and {last} turn about nearly "
            "the same axis, and only together do they mean much."
        )
    always_had_angles = spec.type in KNEE and skeleton.trial.side and not found.has_implant
    if spec not in skeleton.setup.joints and not always_had_angles:
        # Released versions gave these bones their plain motion, which users' programs read.
        plain = _measured(skeleton, spec, _plain_axes(skeleton, spec.bones)[0], plain_motion)
        joint = replace(joint, columns=plain.table)
    return Angles(joint, convention, found.side, True, notes)


def _convention(skeleton: Skeleton, spec: JointSpec, found: JointAxes) -> Convention:
    if spec.type is None:
        return cardan(spec.sequence or "")
    if spec.type != "spine":
        return CONVENTIONS[spec.type].on(found.side)
    still, moving = map(depth_of, spec.bones)
    if still is not None and moving is not None:
        descends = moving > still
    else:
        postures = skeleton.postures(spec.bones, 9)
        heights = [np.linalg.solve(found.frames[0], k @ found.frames[1])[2, 3] for k in postures]
        descends = bool(heights and np.median(heights) < -_BELOW_MM)
    return CONVENTIONS["spine"].reversed() if descends else CONVENTIONS["spine"]


def _plain(skeleton: Skeleton, spec: JointSpec, reasons: list[str], guessed: bool) -> Angles:
    listed = spec in skeleton.setup.joints
    if listed:
        spec = replace(spec, type=None)
    elif guessed and spec.moving == default_reference(skeleton.names):
        spec = plain_joint(spec.moving, spec.reference)
    else:
        spec = plain_joint(*spec.bones)
    if repeated := guessed and repeated_bone(skeleton.names, spec.bones):
        reasons = [f"the trial has more than one {repeated}, so list its joints"]
    axes, along = _plain_axes(skeleton, spec.bones, knee=not repeated)
    joint = _zeroed(skeleton, _measured(skeleton, spec, axes, plain_motion), plain_motion)
    why = "; ".join(reasons) or "its bones' names are not those of a usual joint"
    note = (
        f"{joint.name} has no clinical angles ({why}). Its curves are the plain relative motion, "
        f"along the {along} axes of {joint.reference}."
    )
    return Angles(joint, plain_motion, None, False, [note] if reasons or not listed else [])


def _plain_axes(skeleton: Skeleton, pair: Pair, knee: bool = True) -> tuple[list[Floats], str]:
    known = map(skeleton.knee_axes if knee else skeleton.own.get, pair)
    axes = [frame for frame in known if frame is not None]
    return (axes, "anatomical") if len(axes) == 2 else (skeleton.model_axes(pair), "model")


def _measured(
    skeleton: Skeleton, spec: JointSpec, axes: Sequence[Floats], coordinates: Coordinates
) -> Joint:
    return measure_joint(spec.name, *skeleton.segments(spec.bones, axes), coordinates, spec.type)


def _zeroed(skeleton: Skeleton, joint: Joint, coordinates: Coordinates) -> Joint:
    zero = zero_pose(joint, skeleton)
    return joint if zero is None else joint.with_coordinates(coordinates, zero)
