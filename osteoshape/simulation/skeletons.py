"""Knees, ankles, hips and spines that can move, from the closed surfaces of their bones.

Each has axes of its own, with the origin in the joint, x to the left, y to the back and z up.
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from osteoshape.arrays import Floats
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose, move_pose
from osteoshape.registration.trial import Side
from osteoshape.simulation.anatomy import axes_along, moved, solid, unit
from osteoshape.simulation.flesh import Cone, knee_cones, limb_axis
from osteoshape.simulation.motion import StraightKnee, room, turned

_FOOT = ("calcaneus", "tarsals", "metatarsals")
_LEVELS = ("T10", "T11", "T12", "L1", "L2", "L3", "L4", "L5", "S1")
_LEFTWARDS = {"left": 1, "right": -1}


@dataclass(frozen=True, eq=False)
class SimulatedSkeleton:
    """
    Attributes:
        surfaces: In the CT's posture, with the `tracked` ones first.
        ranges: The least and the most of each way in which the joint moves, the main one first.
        posture: Each bone's pose, given a value within each of the `ranges`.
        ct_box: The corners of the CT.
        midline: The x at which the bones have a mirror image that belongs to the same body.
    """

    surfaces: Mapping[str, Mesh]
    tracked: Sequence[str]
    cones: Sequence[Cone]
    ranges: Sequence[tuple[float, float]]
    posture: Callable[..., dict[str, Floats]]
    ct_box: Floats
    side: Side = "left"
    midline: float | None = None


def knee_skeleton(surfaces: Mapping[str, Mesh], side: Side) -> SimulatedSkeleton:
    """From a nearly straight leg's femur, tibia, patella and fibula."""
    knee = StraightKnee(surfaces, side, most=90)
    kneecap = knee.surfaces["patella"].centre

    def posture(
        flexion: float, twist: float, varus: float, slide: float, tilt: float
    ) -> dict[str, Floats]:
        play = move_pose(np.eye(4), np.zeros(3), (0, slide, 0), (0, varus, twist))
        own = {"femur": np.eye(4), "patella": turned(0, tilt, tilt, about=kneecap)}
        thigh = turned(-0.45 * flexion, 0, 0)
        return {n: thigh @ pose @ own.get(n, play) for n, pose in knee.poses(flexion).items()}

    ranges = (0, 90), (-5, 5), (-1.5, 1.5), (-2, 2), (-3, 3)
    tracked, cones = ("femur", "tibia", "patella"), knee_cones(knee.surfaces, 1.4)
    box = _ct_box(knee.surfaces, tracked, -95, 90)
    return SimulatedSkeleton(knee.surfaces, tracked, cones, ranges, posture, box, side)


def ankle_skeleton(surfaces: Mapping[str, Mesh], side: Side) -> SimulatedSkeleton:
    """From a tibia, fibula, talus, calcaneus, tarsals and metatarsals, with the toes pointed."""
    tibia, fibula, talus = (surfaces[name].vertices for name in ("tibia", "fibula", "talus"))
    up = unit(tibia.mean(axis=0) - talus.mean(axis=0))
    # The ankle hinges about the line between the tips of the malleoli.
    inner, outer = (bone[np.argsort(bone @ up)[:20]].mean(axis=0) for bone in (tibia, fibula))
    axes = axes_along(_LEFTWARDS[side] * unit(outer - inner), up)
    bones = _in_axes(surfaces, ("tibia", "talus", *_FOOT, "fibula"), axes, (inner + outer) / 2)
    pivot = bones["talus"].vertices.mean(axis=0)
    subtalar = unit(pivot - bones["calcaneus"].vertices.mean(axis=0))

    def posture(lift: float, inversion: float, twist: float) -> dict[str, Floats]:
        shank = turned(0.3 * lift, 0, 0)
        hinged = shank @ turned(-lift, 0, twist)
        foot = hinged @ turned(*inversion * subtalar, about=pivot)
        return {"tibia": shank, "fibula": shank, "talus": hinged} | dict.fromkeys(_FOOT, foot)

    shin = np.vstack([bones["tibia"].vertices, bones["fibula"].vertices])
    cones = [Cone("tibia", limb_axis(shin, 15, 130, 330), (35, 58))]
    cones += [_sleeve(name, bones[name].vertices) for name in _FOOT[:2]]
    # Three sleeves side by side keep the forefoot flat.
    rays = bones["metatarsals"].vertices
    cones += [
        _sleeve("metatarsals", part) for part in np.array_split(rays[rays[:, 0].argsort()], 3)
    ]
    tracked, ranges = ("tibia", "talus", "calcaneus"), ((0, 35), (-6, 6), (-2, 2))
    return SimulatedSkeleton(
        bones, tracked, cones, ranges, posture, _ct_box(bones, tracked, -95, 95), side
    )


def hip_skeleton(surfaces: Mapping[str, Mesh], side: Side) -> SimulatedSkeleton:
    """From a `hip` bone, its `femur`, and the `other hip`, which only places the midline."""
    hip, femur, other = (surfaces[name].vertices for name in ("hip", "femur", "other hip"))
    head = femur[KDTree(hip).query(femur, distance_upper_bound=5)[0] < 5]
    # On a sphere, |p|² = 2 p·centre + constant.
    centre = np.linalg.lstsq(np.c_[2 * head, np.ones(len(head))], (head**2).sum(axis=1))[0][:3]
    outwards = _LEFTWARDS[side]
    left = outwards * unit(hip.mean(axis=0) - other.mean(axis=0))
    bones = _in_axes(
        surfaces, ("hip", "femur"), axes_along(left, centre - femur.mean(axis=0)), centre
    )
    midline = float(((hip.mean(axis=0) + other.mean(axis=0)) / 2 - centre) @ left)

    def posture(flexion: float, abduction: float, twist: float) -> dict[str, Floats]:
        thigh = turned(-flexion, -outwards * abduction, 0) @ turned(0, 0, twist)
        return {"hip": np.eye(4), "femur": thigh}

    thigh = limb_axis(bones["femur"].vertices, -50, -200, -380)
    cones = [
        Cone("femur", thigh, (76, 55)),
        Cone("hip", thigh * (-1, 1, 1) + (2 * midline, 0, 0), (76, 55)),
        *_trunk("hip", midline, 10, 15),
    ]
    ranges, box = ((-10, 50), (0, 18), (-14, 14)), _ct_box(bones, list(bones), -130, 200)
    return SimulatedSkeleton(bones, list(bones), cones, ranges, posture, box, side, midline)


def upright_vertebra(surface: Mesh, left: Floats, right: Floats, front: Floats) -> Mesh:
    """A vertebra about its body, from its transverse processes' tips and the body's front."""
    across = unit(left - right)
    axes = axes_along(across, np.cross(across, (left + right) / 2 - front))
    return _in_axes({"vertebra": surface}, ["vertebra"], axes, front + 16 * axes[1])["vertebra"]


def spine_skeleton(vertebrae: Sequence[Mesh]) -> SimulatedSkeleton:
    """Nine levels from five upright vertebrae, of which the first three are tracked.

    The other two fill the levels above and below, so that no tracked bone has a twin.
    """
    upper, lower = vertebrae[3:]
    meshes = [upper, lower.mirrored(), upper, *vertebrae[:3], lower, upper.mirrored(), lower]
    meshes = [Mesh(mesh.vertices * (0.92 + 0.02 * n), mesh.faces) for n, mesh in enumerate(meshes)]
    bodies = [mesh.vertices[np.linalg.norm(mesh.vertices[:, :2], axis=1) < 14] for mesh in meshes]
    steps = [room(below, above, 2) - 4.5 for above, below in itertools.pairwise(bodies)]
    heights = np.cumsum([0, *steps])
    heights -= heights[4]
    stack = {
        name: moved(mesh, make_pose(np.eye(3), (0, 0, height)))
        for name, mesh, height in zip(_LEVELS, meshes, heights, strict=True)
    }
    tracked = _LEVELS[3:6]

    def posture(*degrees: float) -> dict[str, Floats]:
        poses = [np.eye(4)]
        for n, disc in enumerate((heights[1:] + heights[:-1]) / 2):
            turn = np.multiply(degrees, 1 + 0.3 * np.sin(2 * n + np.arange(3)))
            poses.append(poses[-1] @ turned(*-turn, about=np.array([0, 8, disc])))
        return {n: np.linalg.inv(poses[4]) @ pose for n, pose in zip(_LEVELS, poses, strict=True)}

    bones = {name: stack[name] for name in tracked} | stack
    ranges, box = ((-2, 5), (-3, 3), (-1.5, 1.5)), _ct_box(bones, tracked, -100, 100)
    return SimulatedSkeleton(bones, tracked, _trunk("L2", 0, -20, -330), ranges, posture, box)


def _in_axes(
    surfaces: Mapping[str, Mesh], names: Sequence[str], axes: Floats, origin: Floats
) -> dict[str, Mesh]:
    return {n: moved(solid(surfaces[n], n), make_pose(axes, -axes @ origin)) for n in names}


def _ct_box(bones: Mapping[str, Mesh], names: Sequence[str], low: float, high: float) -> Floats:
    """A box around what the named bones have between two heights. It cuts their shafts."""
    points = np.vstack([bones[name].vertices for name in names])
    points = points[(points[:, 2] > low) & (points[:, 2] < high)]
    box = np.array([points.min(axis=0) - 12, points.max(axis=0) + 12])
    box[:, 2] = box[:, 2].clip(low, high)
    return box


def _sleeve(name: str, points: Floats) -> Cone:
    """Flesh around the length of a bone."""
    centre = points.mean(axis=0)
    axes = np.linalg.svd(points - centre, full_matrices=False)[2]
    local = (points - centre) @ axes.T
    radius = float(np.linalg.norm(local[:, 1:], axis=1).max()) + 3
    ends = 0.7 * np.array([local[:, 0].min(), local[:, 0].max()])
    return Cone(name, centre + np.outer(ends, axes[0]), (radius, radius))


def _trunk(bone: str, x: float, y: float, bottom: float) -> list[Cone]:
    ends = np.array([[x, y, bottom], [x, y, 330]])
    return [Cone(bone, ends + np.array([aside, 0, 0]), (95, 95)) for aside in (-60, 0, 60)]
