"""A knee's bones, brought into axes of their own.

The origin lies on the flexion axis between the condyles. x runs along that axis to the
subject's left, y to the back and z up the leg, as in LPS.
"""

from collections.abc import Mapping

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose, transform_points

LABELS = {"femur": 1, "tibia": 2, "patella": 3, "fibula": 4}
_CONDYLE_HEIGHT_MM = 50
_SHAFT_MM = 150


def knee_bones(surfaces: Mapping[str, Mesh]) -> dict[str, Mesh]:
    """The closed surfaces of a nearly straight knee, welded, facing outwards, in its axes."""
    if not {"femur", "tibia", "patella"} <= surfaces.keys() <= LABELS.keys():
        raise InputError(
            "a knee needs surfaces named femur, tibia, patella and, if wanted, fibula; "
            f"not {', '.join(surfaces)}"
        )
    bones = {name: solid(surfaces[name], name) for name in LABELS if name in surfaces}
    to_knee = _knee_axes(*(bones[name].vertices for name in ("femur", "tibia", "patella")))
    bones = {name: moved(mesh, to_knee) for name, mesh in bones.items()}
    for name, mesh in bones.items():
        if name != "patella" and np.abs(mesh.vertices[:, 2]).max() < _SHAFT_MM:
            raise InputError(f"the {name} must reach {_SHAFT_MM} mm from the knee")
    return bones


def moved(mesh: Mesh, pose: Floats) -> Mesh:
    return Mesh(transform_points(pose, mesh.vertices), mesh.faces)


def solid(mesh: Mesh, name: str) -> Mesh:
    """A closed surface, welded and facing outwards."""
    vertices, welded = np.unique(mesh.vertices, axis=0, return_inverse=True)
    faces = welded.ravel()[mesh.faces]
    heads, tails = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
    forward, backward = heads * len(vertices) + tails, tails * len(vertices) + heads
    if not np.array_equal(np.sort(forward), np.sort(backward)):
        raise InputError(f"the surface of the {name} is open, or its triangles face both ways")
    inside_out = np.linalg.det(vertices[faces] - mesh.centre).sum() < 0
    return Mesh(vertices, faces[:, ::-1] if inside_out else faces)


def _knee_axes(femur: Floats, tibia: Floats, patella: Floats) -> Floats:
    """The pose from the surfaces' coordinates to the knee's."""
    up = unit(femur.mean(axis=0) - tibia.mean(axis=0))
    heights = femur @ up
    condyles = femur[heights < heights.min() + _CONDYLE_HEIGHT_MM]
    origin = condyles.mean(axis=0)
    left = unit(np.cross(origin - patella.mean(axis=0), up))
    for _ in range(6):
        axes = axes_along(left, up)
        local = (condyles - origin) @ axes.T
        centres = np.array([_condyle_centre(local[side * local[:, 0] > 8]) for side in (-1, 1)])
        origin = origin + centres.mean(axis=0) @ axes
        left = unit((centres[1] - centres[0]) @ axes)
    axes = axes_along(left, up)
    return make_pose(axes, -axes @ origin)


def _condyle_centre(points: Floats) -> Floats:
    """The centre of the circle that fits the part of a condyle's profile used in flexion."""
    if not len(points):
        raise InputError("the femur has no condyles beside the tibia; is it in millimetres?")
    angles = np.radians(np.linspace(5, 105, 21))
    directions = np.column_stack([np.sin(angles), -np.cos(angles)])
    reach = points[:, 1:] @ directions.T
    # In a direction d, a circle reaches as far as centre·d + radius.
    circle = np.linalg.lstsq(np.column_stack([directions, np.ones(21)]), reach.max(axis=0))[0]
    return np.array([points[reach.argmax(axis=0), 0].mean(), *circle[:2]])


def axes_along(left: Floats, up: Floats) -> Floats:
    """Rows x, y and z, of which x is the unit vector `left` and z is near `up`."""
    back = unit(np.cross(up, left))
    return np.array([left, back, np.cross(left, back)])


def unit(vector: Floats) -> Floats:
    return vector / float(np.linalg.norm(vector))
