"""Checks of the axes that users place themselves. A wrong side or point reverses a curve's sign."""

from contextlib import suppress

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import transform_points
from osteoshape.kinematics.axes.finding import as_femoral_part, find_axes
from osteoshape.kinematics.axes.reference import OtherSideError
from osteoshape.kinematics.joints import KNEE, Joint
from osteoshape.registration.trial import Side

# Conventions and deformities turn an axis by less. Beyond this, it is nearer to another axis.
_MOST_DEGREES = 45
_MOST_HYPEREXTENSION = 45
# These joints stay within 60° of neutral, and a reversed axis adds a half turn.
_STIFF, _MOST_TURN = ("ankle", "subtalar", "spine"), 110
# Their own axes are found from too few people's shapes to overrule the user.
_UNSURE = "hip", "talus", "calcaneus", "vertebra"
_DIRECTIONS = (
    ("to the subject's right", "to the subject's left"),
    ("forwards", "backwards"),
    ("up the leg", "down the leg"),
)


def check_own_axes(name: str, mesh: Mesh, axes: Floats, part: str, side: Side | None) -> bool:
    """Refuse axes that the bone's shape contradicts. Returns whether it is a natural bone's."""
    if not lies_along(mesh, axes):
        raise InputError(
            f"the axes of {name!r} lie far from it; place their points on this model in Slicer"
        )
    try:
        found = find_axes(mesh, part, side)
    except InputError as error:
        # Only the long bones' sides are told surely enough to overrule the user.
        is_long = part.endswith(("femur", "tibia")) and not as_femoral_part(mesh)
        if isinstance(error, OtherSideError) and is_long:
            raise InputError(f"the trial's side is {side}, but for {name!r} {error}") from None
        return False
    if found.is_implant or part in _UNSURE:
        return False
    for point, own in zip(("right", "proximal"), (0, 2), strict=True):
        cosines = axes[:3, own] @ found.frame[:3, :3]
        if cosines[own] < np.cos(np.radians(_MOST_DEGREES)):
            nearest = int(np.abs(cosines).argmax())
            raise InputError(
                f"in the axes of {name!r}, the point {point!r} lies "
                f"{np.degrees(np.arccos(max(cosines[own], -1))):.0f}° from where it belongs, most "
                f"nearly {_DIRECTIONS[nearest][int(cosines[nearest] < 0)]}. On either side, this "
                f"{side} one included, it must lie {_DIRECTIONS[own][0]} of the origin; move it"
            )
    return True


def doubt_about(mesh: Mesh, axes: Floats, part: str, side: Side | None) -> str:
    """The end of a sentence about a bone whose shape suggests other axes, without being sure."""
    if part in _UNSURE:
        with suppress(InputError):
            cosines = np.diag(axes[:3, :3].T @ find_axes(mesh, part, side).frame[:3, :3])
            for point, cosine in ("right", cosines[0]), ("proximal", cosines[2]):
                if cosine < 0:
                    return (
                        f"has its point {point!r} on the side opposite to that which its shape "
                        "suggests. That would reverse the signs of its joint's curves; check it."
                    )
    return ""


def lies_along(mesh: Mesh, axes: Floats) -> bool:
    """Whether the z axis passes near the bone. Its origin may be at a hip that the scan lacks."""
    across = transform_points(np.linalg.inv(axes), mesh.vertices)[:, :2]
    return bool(np.linalg.norm(across, axis=1).min() < np.median(mesh.sides))


def faces_away(joint: Joint) -> bool:
    """Whether the two bones' x axes point opposite ways, as they never do in a knee."""
    rows = joint.best_rows
    return bool(len(rows) and np.median(joint.relative[rows, 0, 0]) < 0)


def impossible_posture(joint: Joint, femur: Mesh, moving: Mesh) -> str:
    """How the axes put a joint in a posture that none has, if they do.

    This is all that shows wrong axes on an implant. Each mesh is in its own anatomical axes.
    """
    if not len(rows := joint.best_rows):
        return ""
    relative = joint.relative[rows]
    if joint.type not in KNEE:
        turned = np.degrees(np.arccos(np.median(np.einsum("nii->n", relative) / 2 - 1).clip(-1, 1)))
        if joint.type in _STIFF and turned > _MOST_TURN:
            return f"by their axes the bones lie {turned:.0f}° apart; check them, and the poses"
        return ""
    flexion = joint.curves["flexion_deg"].values[rows]
    if faces_away(joint):
        return "their points 'right' lie on opposite sides, and both belong on the subject's right"
    if joint.type == "tibiofemoral":
        straightest = np.linalg.inv(relative[np.abs(flexion).argmin()])
        offsets = transform_points(straightest, femur.vertices) - moving.centre
        if offsets[np.linalg.norm(offsets, axis=1).argmin(), 2] < 0:
            return "the tibia's point 'proximal' lies down the leg, away from the femur"
    if (least := np.percentile(flexion, 10)) < -_MOST_HYPEREXTENSION:
        return (
            f"by its axes the knee bends {-least:.0f}° the wrong way: put each point 'right' on "
            "the subject's right side, and each 'proximal' up the leg"
        )
    return ""
