"""The shipped shapes of a left knee, as they are matched to a scan.

The origin lies between the condyles, with x to the left, y to the back and z up, as in LPS.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.data import stored
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.simplify import area_vectors, turn_outwards, vertex_normals
from osteoshape.segmentation.knee.network import CORE_MM
from osteoshape.shapes.procrustes import align

_CONDYLES_MM = 45
_MATCHED_MM = {"femur": 70, "tibia": 95, "patella": 95, "fibula": 105}  # From the origin.
_FAR_END_MM = {"femur": 120, "tibia": 80, "fibula": 70}
SIZE_DEVIATION = 0.07
_STRETCH_DEVIATION = 0.03


@dataclass(frozen=True, eq=False)
class BoneTemplate:
    """The surface of a bone's core at one of its ends, as points in a random order.

    Attributes:
        areas: What each point stands for, in mm².
        modes: (k, m, 3) moves of one deviation. The first is size.
        centre: The middle of the bone's end.
        whole: Points all over the bone's surface, with their `whole_normals`.
    """

    name: str
    points: Floats
    normals: Floats
    areas: Floats
    modes: Floats
    centre: Floats
    whole: Floats
    whole_normals: Floats


@cache
def template(name: str, far: bool = False) -> BoneTemplate:
    """The end at the knee, or the `far` one at the hip or the ankle."""
    femur = stored("knee.npz", "femur_vertices")
    origin = femur[femur[:, 2] < femur[:, 2].min() + _CONDYLES_MM].mean(axis=0)
    mesh = Mesh(
        stored("knee.npz", f"{name}_vertices") - origin, stored("knee.npz", f"{name}_faces")
    )
    mesh = turn_outwards(mesh)
    normals, areas = vertex_normals(mesh), np.zeros(len(mesh.vertices))
    np.add.at(areas, mesh.faces, np.linalg.norm(area_vectors(mesh), axis=1)[:, None] / 3)
    along = np.abs(mesh.vertices[:, 2])
    along, length = (along.max() - along, _FAR_END_MM[name]) if far else (along, _MATCHED_MM[name])
    near = np.random.default_rng(0).permutation(np.flatnonzero(along < length))
    points, end = mesh.vertices[near], along[near] < along.min() + 35
    centre = np.average(points[end], 0, areas[near][end])
    stretches = _STRETCH_DEVIATION * np.eye(3)[:, None] * (points - centre)
    modes = [SIZE_DEVIATION * (points - centre)[None], stretches]
    if name != "fibula":  # Only its average is shipped.
        people = align(points + stored("knee_shapes.npz", name)[:, near], points, scale=True)
        modes.append((people - points) / np.sqrt(len(people)))
    core = points - CORE_MM * normals[near]
    parts = core, normals[near], areas[near], np.concatenate(modes), centre
    return BoneTemplate(name, *parts, mesh.vertices, normals)
