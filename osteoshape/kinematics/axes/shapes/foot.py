"""The axes of the talus and the calcaneus, which lie near the tibia's when the subject stands."""

from collections.abc import Iterable
from itertools import permutations, product

import numpy as np
from scipy.spatial.transform import Rotation

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.geometry.simplify import sample_points, surface_area
from osteoshape.kinematics.axes.reference import OtherSideError, frame_along
from osteoshape.kinematics.axes.shapes.fitting import (
    bell,
    commonest_direction,
    flats,
    largest_piece,
    open_edges,
    ramp,
    unit,
)
from osteoshape.kinematics.axes.shapes.inertial import principal_moments
from osteoshape.registration.joint_setup import Side

_POINTS = 40_000
_TALUS_MM2 = 6000  # Lengths here are for a talus of this area, and scale with its root.
_TROCHLEA_MM = (15, 30)
_LEAST_TROCHLEA = 0.11  # Of the bone's area, of which a trochlea is about a fifth.
_NARROWING = np.maximum(9 * 0.8 ** np.arange(12), 2)
_SURE_NECK_DEGREES = 5  # A neck leans medially by 10° to 40°.

# The skewness of a right calcaneus along its width (x, lateral), length (y) and height (z).
_CALCANEUS = {
    "xxx": -0.24,  # The lateral wall is flat, and the medial side has processes.
    "xyy": -0.1,  # It is hollow medially,
    "yyz": -0.15,  # and beneath.
    "yyy": 0.18,  # The tuberosity is the bulkier end.
    "xyz": -0.24,  # The sustentaculum is high in front, and the medial process low behind.
    "zzz": 0.11,
    "xxz": 0.1,
}
_LEAST_LIKENESS = 0.6
_PITCH_DEGREES = 20  # How far a calcaneus rises towards the front in standing.
_CUT_SHARE = 0.015  # No natural face is this much of the area and as flat as a scan's end.
_FLAT_DEGREES = 0.5
_MOST_CUT = 0.08  # About 7 mm of the heel. A larger cut can turn the axes by over 10°.


def talus_frame(mesh: Mesh, side: Side) -> Floats:
    """With x along the axis of a cylinder on the trochlea, and z through the middle of its arc."""
    mesh = largest_piece(mesh)
    scale = np.sqrt(surface_area(mesh) / _TALUS_MM2)
    points, normals = sample_points(mesh, _POINTS)
    points /= scale
    principal, spread, _ = principal_moments(mesh)
    centre = principal[:3, 3] / scale
    starts = [
        frame_along(centre, np.cross(ahead, up), up) @ make_pose(np.eye(3), [0, -6, -6])
        for ahead in (principal[:3, 2], -principal[:3, 2])
        for up in Rotation.from_rotvec(np.outer(np.arange(8) * np.pi / 4, ahead)).apply(
            principal[:3, 0].copy()
        )
    ]
    tried = [_on_trochlea(points[:3000], normals[:3000], start, 20, _NARROWING) for start in starts]
    frame, radius, _ = max(tried, key=lambda fit: fit[2])
    frame, radius, share = _on_trochlea(points, normals, frame, radius, [2] * 25)
    local = transform_points(np.linalg.inv(frame), points)
    if local[:, 1].max() < -local[:, 1].min():  # The head is the end that reaches further.
        frame, local = frame @ np.diag([-1.0, -1, 1, 1]), local * (-1, -1, 1)
    # The trochlea is on top, the neck reaches out of its circle, and the body fills half of it.
    is_usual = (
        local[:, 1].max() > 1.05 * radius and 0.2 * radius < -local[:, 2].min() < 1.1 * radius
    )
    is_usual &= local[:, 2].max() < 1.25 * radius and spread[2] > 1.35 * spread[1]
    if not is_usual or share < _LEAST_TROCHLEA or not 0.5 < scale < 1.5:
        raise InputError("the surface has no trochlea like a talus's; place its axes by hand")
    head = local[local[:, 1] > local[:, 1].max() - 12].mean(axis=0)
    medially = np.degrees(np.arctan2(head[0], head[1])) * (1 if side == "left" else -1)
    if medially < -_SURE_NECK_DEGREES:
        raise OtherSideError.of("talus", side)
    return make_pose(frame[:3, :3], scale * frame[:3, 3])


def _on_trochlea(
    points: Floats, normals: Floats, frame: Floats, radius: float, reaches: Iterable[float]
) -> tuple[Floats, float, float]:
    """The cylinder's frame and radius, and the share of the surface that lies on its upper arc."""
    for reach in reaches:
        local, facing = transform_points(np.linalg.inv(frame), points), normals @ frame[:3, :3]
        outwards, distances = unit(local * (0, 1, 1)), np.hypot(local[:, 1], local[:, 2])
        weights = ramp((outwards * facing).sum(axis=1), 0.85 - reach / 50, 0.95)
        weights *= bell(distances - radius, reach) * ramp(outwards[:, 2], 0.2, 0.4)
        if weights.sum() < 10:
            return frame, radius, 0.0
        ways = outwards[:, 1:]
        jacobian = np.column_stack([ways, ways * local[:, :1], np.ones(len(local))])
        weighted = jacobian.T * weights
        step = np.linalg.lstsq(weighted @ jacobian, weighted @ (distances - radius))[0]
        origin = np.array([np.average(local[:, 0], weights=weights), *step[:2]])
        frame = frame @ frame_along(origin, np.array([1, *step[2:4]]), weights @ outwards)
        radius = float(np.clip(radius + step[4], *_TROCHLEA_MM))
    return frame, radius, float(weights.mean())


def calcaneus_frame(mesh: Mesh, side: Side) -> tuple[Floats, bool]:
    """At the centroid, with x square to the lateral wall, and y below the long axis by the usual
    pitch. Also whether the bone is whole."""
    mesh = largest_piece(mesh)
    principal, spread, skewness = principal_moments(mesh)
    normals = sample_points(mesh, _POINTS)[1]
    too_cut = InputError("too much of the calcaneus has been cut off; place its axes by hand")
    if (cut := _cut_share(mesh, normals)) > _MOST_CUT:
        raise too_cut
    usual = np.zeros((3, 3, 3))
    for name, value in _CALCANEUS.items():
        for index in permutations(map("xyz".index, name)):
            usual[index] = value
    rolls = Rotation.from_euler("z", np.arange(0, 360, 5)[:, None], degrees=True).as_matrix()
    turns = np.concatenate(
        [rolls[:, :, [0, 2, 1]] * (x, y, 1) for x, y in product((1, -1), repeat=2)]
    )
    turned = np.einsum("ijk,nia,njb,nkc->nabc", skewness, turns, turns, turns, optimize=True)
    likeness = unit(turned.reshape(len(turns), -1)) @ unit(usual.ravel())
    right = np.linalg.det(turns) > 0
    own = np.where(right == (side == "right"), likeness, -1)
    if likeness.max() < _LEAST_LIKENESS or not 10 < spread[2] < 30 or spread[2] < 1.5 * spread[0]:
        raise InputError("the surface is not recognisably a calcaneus; place its axes by hand")
    if own.max() < likeness.max():
        raise OtherSideError.of("calcaneus", side) if cut < _CUT_SHARE else too_cut
    lateral, ahead, _ = (principal[:3, :3] @ turns[own.argmax()]).T
    lateral = commonest_direction(normals, lateral, [40] * 30)
    up = np.cross(lateral if side == "right" else -lateral, ahead)
    frame = frame_along(principal[:3, 3], np.cross(ahead, up), up)
    pitch = Rotation.from_euler("x", -_PITCH_DEGREES, degrees=True).as_matrix()
    return frame @ make_pose(pitch, np.zeros(3)), cut < _CUT_SHARE


def _cut_share(mesh: Mesh, normals: Floats) -> float:
    """The share of the area that is faces where a scan ended. A hole counts as round."""
    rim = np.linalg.norm(np.diff(open_edges(mesh), axis=1), axis=2).sum()
    tried, shares = flats(normals, _FLAT_DEGREES)
    capped = normals @ tried[shares > _CUT_SHARE].T > np.cos(np.radians(_FLAT_DEGREES))
    return float(capped.any(axis=1).mean() + rim**2 / (4 * np.pi * surface_area(mesh)))
