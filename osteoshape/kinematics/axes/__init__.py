"""Axes of the femur, tibia and patella: x to the subject's right, y anterior, z proximal."""

from collections.abc import Sequence
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh, once_per_mesh
from osteoshape.geometry.rigid import transform_points
from osteoshape.geometry.simplify import sample_points, surface_area
from osteoshape.kinematics.axes.fit import KneeFit, SurfaceCloud, best_start, fit_knee
from osteoshape.kinematics.axes.reference import (
    FITTED_MM,
    End,
    Kind,
    OtherSideError,
    condyle_centres,
    frame_along,
    frame_upright,
    plafond_weights,
    plateau_weights,
    reference,
)
from osteoshape.kinematics.axes.search import initial_frames
from osteoshape.kinematics.axes.shapes.fitting import kept_tidy, refine_sphere
from osteoshape.kinematics.names import anatomy_of
from osteoshape.registration.trial import Side

__all__ = [
    "POINT_NAMES",
    "Kind",
    "OtherSideError",
    "anatomical_frame",
    "bone_kind",
    "frame_from_named_points",
    "frame_from_points",
    "frame_points",
    "mechanical_frame",
]

POINT_NAMES = ("origin", "right", "proximal")
_DIRECTIONS = {*POINT_NAMES, "left", "medial", "lateral", "distal", "anterior", "posterior"}
_ARM_MM = 50
_LEAST_ARM_MM = 1
_LEAST_ANGLE_DEGREES = 10
_MIRROR = np.diag([-1.0, 1, 1, 1])
_AREAS_MM2 = (1_000, 300_000)
_SIZES = (0.7, 1.4)
_MOST_MISFIT_MM = dict.fromkeys(FITTED_MM, 1.1) | {"patella": 0.8, "proximal femur": 1.3}
_HEAD_MM = 35  # Beyond the radius of any femoral head.
_SPARED_MM = 3  # A scan may lack this much of the end that is fitted.
_FAR_ENDS: dict[End, End] = {"femur": "proximal femur", "tibia": "distal tibia"}
# The side is accepted only if the bone fits this much better than its mirror image does.
_SIDE_RATIO = 0.88


def anatomical_frame(mesh: Mesh, kind: End, side: Side) -> Floats:
    """The 4×4 pose from anatomical coordinates to the mesh's, right-handed on both sides.

    The mesh is in mm, whole or cut at least 45 mm from the joint. One that is not recognisably
    this bone of this side raises `InputError`. "femur" and "tibia" are their ends at the knee.
    The "proximal femur" needs 87 mm.
    """
    if kind not in FITTED_MM or side not in get_args(Side):
        raise InputError(
            f"axes are found for a left or right femur, tibia or patella, not a {side} {kind}"
        )
    if not _AREAS_MM2[0] < surface_area(mesh) < _AREAS_MM2[1]:
        raise InputError(f"the surface is not the size of a {kind}; is it in millimetres?")
    fit, as_other_side = _fits(mesh, kind, side)
    _require_recognised(fit, as_other_side, kind, side)
    frame = fit.pose @ _own_axes(fit, kind)
    frame = frame if side == "left" else _MIRROR @ frame @ _MIRROR
    if kind == "proximal femur":
        frame[:3, 3] = _head_centre(mesh, frame, side)
    length = np.ptp((mesh.vertices @ frame[:3, 2])[mesh.faces])
    if kind != "patella" and length < (least := FITTED_MM[kind] - _SPARED_MM):
        raise InputError(
            f"only {length:.0f} mm of the {kind} is there, and its axes need {least}; "
            "place them by hand"
        )
    return frame


def mechanical_frame(mesh: Mesh, kind: End, side: Side) -> Floats:
    """`anatomical_frame`, with z through the centres of the joints at both ends of a whole bone."""
    knee_end = next(knee for knee, far in _FAR_ENDS.items() if kind in (knee, far))
    knee, far = (anatomical_frame(mesh, end, side) for end in (knee_end, _FAR_ENDS[knee_end]))
    if knee_end == "femur":
        origin = (knee if kind == "femur" else far)[:3, 3]
        return frame_upright(origin, knee[:3, 0], far[:3, 3] - knee[:3, 3])
    fit = _fits(mesh, "distal tibia", side)[0]
    ankle = transform_points(fit.pose, _plafond_centre(fit.points))
    ankle = ankle if side == "left" else ankle * (-1, 1, 1)
    own = knee if kind == "tibia" else far
    return frame_upright(own[:3, 3], own[:3, 0], knee[:3, 3] - ankle)


def bone_kind(name: str) -> Kind | None:
    """The one knee bone that a name such as `Femur_L`, `rightTibia` or `pat` mentions."""
    return next((kind for kind in get_args(Kind) if kind == anatomy_of(name)), None)


def frame_from_points(origin: ArrayLike, right: ArrayLike, proximal: ArrayLike) -> Floats:
    """The frame at `origin` with x through `right`, and z as near to `proximal` as it can be."""
    points = np.array([origin, right, proximal], float)
    if not np.isfinite(points).all():
        raise InputError("the origin, right and proximal points must all be placed")
    arms = points[1:] - points[0]
    lengths = np.linalg.norm(arms, axis=1)
    if lengths.min() < _LEAST_ARM_MM:
        raise InputError(
            f"the right and proximal points must be at least {_LEAST_ARM_MM} mm from the origin"
        )
    if abs(arms[0] @ arms[1]) > lengths.prod() * np.cos(np.radians(_LEAST_ANGLE_DEGREES)):
        raise InputError("the origin, right and proximal points lie almost on one line")
    return frame_along(points[0], arms[0], arms[1])


def frame_from_named_points(labels: Sequence[str], points: Floats) -> Floats:
    """The frame of three points: by their labels where those name them, otherwise in order."""
    if len(points) != len(POINT_NAMES):
        raise InputError(f"axes need 3 points ({', '.join(POINT_NAMES)}), not {len(points)}")
    names = [label.strip().lower() for label in labels]
    if sorted(names) == sorted(POINT_NAMES):
        return frame_from_points(*(points[names.index(name)] for name in POINT_NAMES))
    if any(
        name in _DIRECTIONS and name != due for name, due in zip(names, POINT_NAMES, strict=True)
    ):
        raise InputError(f"label the points {', '.join(POINT_NAMES)}, not {', '.join(labels)}")
    return frame_from_points(*points)


def frame_points(frame: Floats) -> Floats:
    """(3, 3): the origin, right and proximal points that `frame_from_points` takes."""
    arms: Floats = _ARM_MM * np.array([np.zeros(3), frame[:3, 0], frame[:3, 2]])
    return np.asarray(frame[:3, 3] + arms)


@once_per_mesh
def _fits(mesh: Mesh, kind: End, side: Side) -> tuple[KneeFit, KneeFit]:
    """As this side and as the other. The average bone is a left one, so a right one is mirrored."""
    mesh = kept_tidy(mesh)
    surface = SurfaceCloud.on(mesh if side == "left" else mesh.mirrored())
    return _best_fit(surface, kind), _best_fit(surface.mirrored(), kind)


def _best_fit(surface: SurfaceCloud, kind: End) -> KneeFit:
    knee = reference(kind)
    starts = initial_frames(surface.points, kind, 10 if kind == "patella" else 4)
    if not starts:
        raise InputError(
            f"the surface has no end like a {kind}'s; remove any separate pieces from it"
        )
    return fit_knee(surface, knee, best_start(surface, knee, np.array(starts)))


def _require_recognised(fit: KneeFit, as_other_side: KneeFit, kind: End, side: Side) -> None:
    if _is_recognised(as_other_side, fit, kind):
        raise OtherSideError.of(kind, side)
    if not _is_recognised(fit, as_other_side, kind):
        raise InputError(
            f"the surface is not recognisably a natural {side} {kind}, or too little of one; "
            "place its axes by hand"
        )


def _is_recognised(fit: KneeFit, mirrored: KneeFit, kind: End) -> bool:
    most_misfit = min(_MOST_MISFIT_MM[kind], _SIDE_RATIO * mirrored.misfit)
    return fit.misfit < most_misfit and _SIZES[0] < fit.size < _SIZES[1]


def _own_axes(fit: KneeFit, kind: End) -> Floats:
    """This bone's axes within those of the average bone that was laid on it."""
    knee = reference(kind)
    right, _, proximal = np.eye(3)
    if kind == "femur":
        centres = condyle_centres(knee.points, knee.normals, fit.points)
        return frame_along(centres.mean(axis=0), centres[1] - centres[0], proximal)
    if kind == "proximal femur":
        return np.eye(4)
    if kind == "distal tibia":
        origin = _plafond_centre(fit.points) - fit.size * _plafond_centre(knee.points)
        return frame_along(origin, right, proximal)
    around_origin = plateau_weights(knee.points, knee.normals) if kind == "tibia" else 1
    return frame_along(np.average(fit.points, 0, knee.areas * around_origin), right, proximal)


def _plafond_centre(points: Floats) -> Floats:
    end = reference("distal tibia")
    return np.asarray(np.average(points, 0, end.areas * plafond_weights(end.points, end.normals)))


def _head_centre(mesh: Mesh, frame: Floats, side: Side) -> Floats:
    """That of a sphere on the head itself, clear of the neck."""
    points, normals = sample_points(kept_tidy(mesh), 60_000)
    offsets = points - frame[:3, 3]
    radii = np.linalg.norm(offsets, axis=1)
    pole = frame[:3, :3] @ (0.6 if side == "left" else -0.6, 0.1, 0.8)
    head = (radii < _HEAD_MM) & (offsets @ pole > -0.2 * radii)
    return refine_sphere(points[head], normals[head], frame[:3, 3], np.median(radii[head]))[0]
