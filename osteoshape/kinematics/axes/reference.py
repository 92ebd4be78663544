"""One end of an average left bone in its own anatomical axes, and how it varies."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from osteoshape.arrays import Floats
from osteoshape.data import stored
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.geometry.simplify import area_vectors, turn_outwards, vertex_normals
from osteoshape.geometry.spaces import to_ras

Kind = Literal["femur", "tibia", "patella"]
End = Kind | Literal["proximal femur", "distal tibia"]

# Only this much of a long bone is fitted, so that the length of the scan hardly matters. At the
# hip it reaches the lesser trochanter.
FITTED_MM: dict[End, int] = {
    "femur": 48,
    "tibia": 48,
    "patella": 48,
    "proximal femur": 90,
    "distal tibia": 48,
}
_SEARCHED_MM = 170


class OtherSideError(InputError):
    """The surface is clearly that of the other leg's bone."""

    @classmethod
    def of(cls, bone: str, side: str) -> "OtherSideError":
        other = "right" if side == "left" else "left"
        return cls(
            f"the surface looks like a {other} {bone}, not a {side} one; "
            "check the side, and that the model has not been mirrored"
        )


@dataclass(frozen=True, eq=False)
class Reference:
    """The end's `points` (m, 3), and the `modes` (k, m, 3) that move them by one deviation."""

    kind: End
    points: Floats
    normals: Floats
    areas: Floats
    modes: Floats
    depths: Floats  # Each point's distance from the joint, along the bone.
    with_shaft: Floats  # The points, with enough of the shaft to match a long scan.

    def thinned(self, step: int) -> "Reference":
        """Every so many points, each standing for the area of those left out."""
        few = slice(None, None, step)
        return replace(
            self,
            points=self.points[few],
            normals=self.normals[few],
            areas=step * self.areas[few],
            modes=self.modes[:, few],
            depths=self.depths[few],
        )


@cache
def reference(end: End) -> Reference:
    kind = end.split()[-1]
    mesh = Mesh(stored("knee.npz", f"{kind}_vertices"), stored("knee.npz", f"{kind}_faces"))
    mesh = turn_outwards(mesh)
    areas = np.zeros(len(mesh.vertices))
    np.add.at(areas, mesh.faces, np.linalg.norm(area_vectors(mesh), axis=1)[:, None] / 3)
    to_axes = np.linalg.inv(_average_frame(end, mesh, areas))
    points = transform_points(to_axes, mesh.vertices)
    heights = points[:, 2] * (-1 if end in ("tibia", "proximal femur") else 1)
    depths = heights - heights.min()
    knee = depths < FITTED_MM[end]
    people = (mesh.vertices + stored("knee_shapes.npz", kind))[:, knee]
    return Reference(
        end,
        points[knee],
        vertex_normals(Mesh(points, mesh.faces))[knee],
        areas[knee],
        _modes(people, points[knee], areas[knee]),
        depths[knee],
        points[depths < _SEARCHED_MM],
    )


def frame_along(origin: Floats, right: Floats, proximal: Floats) -> Floats:
    """The frame whose x is `right`, and whose z is as near to `proximal` as that allows."""
    anterior = np.cross(proximal, right)
    axes = np.column_stack([right, anterior, np.cross(right, anterior)])
    return make_pose(axes / np.linalg.norm(axes, axis=0), origin)


def frame_upright(origin: Floats, right: Floats, proximal: Floats) -> Floats:
    """The frame whose z is `proximal`, and whose x is as near to `right` as that allows."""
    return frame_along(origin, np.cross(np.cross(proximal, right), proximal), proximal)


def condyle_centres(average: Floats, normals: Floats, points: Floats) -> Floats:
    """(2, 3), left then right: the centres of spheres on the condyles' flexion surfaces.

    `average` and its `normals`, in anatomical axes, say which of `points` lie on those.
    """
    x, y, z = average.T
    flexing = (y < 4) & (z < 10) & (np.abs(x) > 12) & (np.abs(normals[:, 0]) < 0.7)
    flexing &= np.sum(normals[:, 1:] * average[:, 1:], axis=1) > 10
    return np.array([sphere_centre(points[flexing & (side * x > 0)]) for side in (-1, 1)])


def plateau_weights(average: Floats, normals: Floats) -> Floats:
    """The share of each point's area that shows on a tibia's plateau, seen from above."""
    on_top = (average[:, 2] > average[:, 2].max() - 20) & (normals[:, 2] > 0.3)
    return np.where(on_top, normals[:, 2], 0)


def plafond_weights(average: Floats, normals: Floats) -> Floats:
    """Which points of a tibia are on the surface that meets the talus."""
    return np.where((average[:, 2] < average[:, 2].min() + 25) & (normals[:, 2] < -0.7), 1.0, 0)


def sphere_centre(points: Floats) -> Floats:
    terms = np.column_stack([2 * points, np.ones(len(points))])
    centre: Floats = np.linalg.lstsq(terms, np.sum(points**2, axis=1), rcond=None)[0][:3]
    return centre


def _average_frame(end: End, mesh: Mesh, areas: Floats) -> Floats:
    """The average bone's axes, found by iteration from the stored leg's upright pose."""
    knee_frames = {"femur": _femur_frame, "tibia": _tibia_frame, "patella": _patella_frame}
    improve = knee_frames[end.split()[-1]]
    frame = to_ras()
    lowest = mesh.vertices[:, 2] < mesh.vertices[:, 2].min() + 45
    frame[:3, 3] = mesh.vertices[lowest].mean(axis=0)
    normals = vertex_normals(mesh)
    for _ in range(5):
        points = transform_points(np.linalg.inv(frame), mesh.vertices)
        frame = frame @ improve(points, normals @ frame[:3, :3], areas)
    points = transform_points(np.linalg.inv(frame), mesh.vertices)
    if end == "proximal femur":
        head = _head_centre(points)
        return frame @ frame_upright(head, np.eye(3)[0], head)
    if end == "distal tibia":
        fibula = transform_points(np.linalg.inv(frame), stored("knee.npz", "fibula_vertices"))
        medial, lateral = (k[k[:, 2] < k[:, 2].min() + 2].mean(axis=0) for k in (points, fibula))
        return frame @ frame_upright((medial + lateral) / 2, medial - lateral, np.eye(3)[2])
    return frame


def _head_centre(points: Floats) -> Floats:
    top = points[points[:, 2].argmax()]
    return sphere_centre(points[np.linalg.norm(points - top, axis=1) < 25])


def _femur_frame(points: Floats, normals: Floats, _areas: Floats) -> Floats:
    left, right = condyle_centres(points, normals, points)
    hip = _head_centre(points)
    return frame_along((left + right) / 2, right - left, hip - (left + right) / 2)


def _tibia_frame(points: Floats, normals: Floats, areas: Floats) -> Floats:
    plafond = plafond_weights(points, normals)
    origin, spread = _moments(points, areas * plateau_weights(points, normals))
    up = origin - np.average(points, 0, areas * plafond)
    widest = spread[:, 2] * np.sign(spread[0, 2])
    return frame_along(origin, widest - up * (widest @ up) / (up @ up), up)


def _patella_frame(points: Floats, _normals: Floats, areas: Floats) -> Floats:
    origin, spread = _moments(points, areas)
    anterior = spread[:, 0] * np.sign(spread[1, 0])
    up = origin - points[points[:, 2] < points[:, 2].min() + 2].mean(axis=0)
    return frame_along(origin, np.cross(anterior, up), up - anterior * (up @ anterior))


def _moments(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The centroid, and the principal axes in columns, the longest last."""
    covariance = np.cov(points.T, aweights=weights)
    return np.average(points, 0, weights), np.linalg.eigh(covariance)[1]


def _modes(people: Floats, average: Floats, areas: Floats) -> Floats:
    """How each person differs from the average, once their knees alone are laid on it."""
    centred = average - np.average(average, 0, areas)
    offsets = []
    for person in people - np.average(people, 1, areas)[:, None]:
        rotated = person @ Rotation.align_vectors(centred, person, areas)[0].as_matrix().T
        offsets.append(rotated * np.sum(areas @ centred**2) / np.sum(areas @ (rotated * centred)))
    modes: Floats = (np.array(offsets) - centred) / np.sqrt(len(people))
    return modes
