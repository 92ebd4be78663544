"""The axes of any bone or part that can be recognised."""

from dataclasses import dataclass
from typing import cast

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh, once_per_mesh
from osteoshape.kinematics.axes import anatomical_frame, mechanical_frame
from osteoshape.kinematics.axes.reference import FITTED_MM, End, OtherSideError
from osteoshape.kinematics.axes.shapes.foot import calcaneus_frame, talus_frame
from osteoshape.kinematics.axes.shapes.hip import hip_frame
from osteoshape.kinematics.axes.shapes.implants import FemoralPart, Tray, femoral_part, tray
from osteoshape.kinematics.axes.shapes.vertebra import vertebra_frame
from osteoshape.registration.joint_setup import Side

_SIDED = {"hip": hip_frame, "talus": talus_frame}
_WHOLE_MM = 280  # No adult's femur or tibia is shorter.


@dataclass(frozen=True, eq=False)
class FoundAxes:
    """`remark` finishes a sentence that begins with the bone's name."""

    frame: Floats
    remark: str = ""
    is_implant: bool = False


def find_axes(mesh: Mesh, part: str, side: Side | None, mechanical: bool = False) -> FoundAxes:
    """`part` is an end of the femur or tibia, or the patella, hip, talus, calcaneus or a vertebra.

    A surface that is not recognisably that part, of that side, raises `InputError`.
    """
    return _found(mesh, part, side, mechanical)


@once_per_mesh
def _found(mesh: Mesh, part: str, side: Side | None, mechanical: bool) -> FoundAxes:
    if part == "vertebra":
        frame, is_whole = vertebra_frame(mesh)
        remark = "is cut through its body, so its axes rest on one endplate and a usual height."
        return FoundAxes(frame, "" if is_whole else remark)
    if part not in (*_SIDED, *FITTED_MM, "calcaneus"):
        raise InputError("its axes are not found automatically; place them by hand")
    if side is None:
        raise InputError("the trial does not say which side it is")
    if part == "calcaneus":
        frame, is_whole = calcaneus_frame(mesh, side)
        remark = "is cut by the scan's edge, which can move its axes by up to 10° and 6 mm."
        return FoundAxes(frame, "" if is_whole else remark)
    if part in _SIDED:
        return FoundAxes(_SIDED[part](mesh, side))
    found = as_femoral_part(mesh) if part == "femur" else as_tray(mesh) if part == "tibia" else None
    if isinstance(found, FemoralPart) and found.side not in (None, side):
        raise OtherSideError.of("femoral component", side)
    if found:
        return FoundAxes(found.frame, is_implant=True)
    end = cast(End, part)
    frame = anatomical_frame(mesh, end, side)
    if not mechanical or part == "patella":
        return FoundAxes(frame)
    try:
        return FoundAxes(mechanical_frame(mesh, end, side))
    except InputError:
        return FoundAxes(frame, "lacks its other end, so its mechanical axis is only estimated.")


def is_whole(mesh: Mesh) -> bool:
    return bool((mesh.sides**2).sum() > _WHOLE_MM**2 and _length(mesh) > _WHOLE_MM)


@once_per_mesh
def as_femoral_part(mesh: Mesh) -> FemoralPart | None:
    return femoral_part(mesh)


@once_per_mesh
def as_tray(mesh: Mesh) -> Tray | None:
    return tray(mesh)


@once_per_mesh
def _length(mesh: Mesh) -> float:
    offsets = mesh.vertices - mesh.centre
    return 2 * float((offsets**2).sum(axis=1).max() ** 0.5)
