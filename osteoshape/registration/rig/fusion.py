"""One pose at the first view's instant, from the poses that the views have each found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import transform_points
from osteoshape.registration.gmm.ecm import MARGIN_SIGMA_MM
from osteoshape.registration.hypothesis import Hypothesis, moved, offsets_of
from osteoshape.registration.quality.uncertainty import jackknife, with_scale_error

if TYPE_CHECKING:
    from osteoshape.registration.rig.estimate import ViewError

# For contours and for grey values. Part of a bias is shared by all blocks, so the jackknife misses
# it. These were set so that the intervals cover the truth in simulations.
_INFLATION = (1.0, 1.3)
_SCALE_ERROR = (0.004, 0.002)
_FLOOR = np.repeat([0.015, np.radians(0.03)], 3)
_NEIGHBOURS = 2


@dataclass(frozen=True, eq=False)
class FusedPose:
    """
    Attributes:
        covariance: Of a translation and a rotation in radians, about the hypothesis's pivot.
        mistiming: The part of that which comes from the views' delays.
        seen: The pose as each view would see it (views, 4, 4), at its instant and with its error.
        apart_mm: For each view, how far the shadow of `seen` lies from the one that it found.
        growth: The share by which the shadows are larger than the model's, with its deviation.
    """

    pose: Floats
    covariance: Floats
    mistiming: Floats
    seen: Floats
    apart_mm: Floats
    growth: tuple[float, float]


def covariance_of(hypothesis: Hypothesis, blocks: Floats) -> Floats:
    """That of the pose which some of a hypothesis's blocks give."""
    inflation = _INFLATION[hypothesis.on_intensity]
    covariance: Floats = jackknife(blocks) * inflation**2 + np.diag(_FLOOR**2)
    return covariance


def scale_error(hypothesis: Hypothesis) -> float:
    """The share by which the model may seem larger or smaller than the bone."""
    margin = 0.0 if hypothesis.on_intensity else MARGIN_SIGMA_MM / hypothesis.radius
    return float(np.hypot(_SCALE_ERROR[hypothesis.on_intensity], margin))


def view_motions(
    track: Mapping[int, Hypothesis], frame: int, errors: "Sequence[ViewError]"
) -> tuple[Floats, Floats]:
    """For each view, the motion (4, 4) that undoes its delay and its error of calibration, and the
    likely error (6,) of that. `track` has the bone's hypotheses by frame."""
    own = track[frame]
    poses, timing = own.poses.copy(), np.zeros((len(errors), 6))
    for view, error in enumerate(errors):
        if error.delay or error.delay_sd:
            step, timing[view] = _step_back(track, frame, view, error)
            poses[view] = moved(poses[view, None], own.pivot, step[None])[0]
        if error.displacement is not None:
            poses[view] = np.linalg.inv(error.displacement) @ poses[view]
    return poses @ np.linalg.inv(own.poses), timing


def fuse(own: Hypothesis, motions: Floats, timing: Floats, cameras: Sequence[Camera]) -> FusedPose:
    """The least-squares pose, from what each view knows and from its `view_motions`."""
    poses = motions @ own.poses
    offsets = offsets_of(poses, own.pivot)
    systems = np.array([each.sum(axis=0) for each in own.blocks])
    curvatures = systems[:, :, :6] + 1e-9 * np.diag(np.repeat([1, own.radius**2], 3))
    # A direction that no view fixes stays as it is.
    stiffness = curvatures.sum(axis=0)
    stiffness += 1e-6 * np.trace(stiffness[:3, :3]) * np.diag(np.repeat([1, own.radius**2], 3))
    pulls = systems[:, :, 6] + (curvatures @ offsets[..., None])[..., 0]
    step = np.linalg.solve(stiffness, pulls.sum(axis=0))
    gaps = offsets - step
    blocks = [
        np.dstack([each[:, :, :6], each[:, :, 6] + each[:, :, :6] @ gap])
        for each, gap in zip(own.blocks, gaps, strict=True)
    ]
    rays = transform_points(own.pose, own.pivot) - [camera.source for camera in cameras]
    seeing = np.flatnonzero(np.isfinite(own.match))
    covariance = covariance_of(own, np.concatenate(blocks))
    if len(seeing) == 1:
        covariance = with_scale_error(covariance, rays[seeing[0]], scale_error(own))
    mistimed = np.linalg.solve(stiffness, (curvatures @ timing[..., None])[..., 0].T)
    across = np.trace(curvatures[:, :3, :3], axis1=1, axis2=2) / 2
    apart = np.sqrt(np.abs(np.einsum("vi,vij,vj->v", gaps, curvatures, gaps)) / across)
    growth, growth_sd = _growth(blocks, rays)
    pose = moved(poses[:1], own.pivot, step[None])[0]
    return FusedPose(
        pose,
        covariance + mistimed @ mistimed.T,
        mistimed @ mistimed.T,
        np.linalg.inv(motions) @ pose,
        np.where(np.isfinite(own.match), apart, 0.0),
        (growth + own.margin_mm / own.radius, growth_sd) if len(seeing) > 1 else (0.0, 0.0),
    )


def _step_back(
    track: Mapping[int, Hypothesis], frame: int, view: int, error: "ViewError"
) -> tuple[Floats, Floats]:
    """The step from a view's pose to where it was `delay` earlier, and that step's likely error.

    A polynomial goes through the nearest frames, and one of a degree less tells its error.
    """
    own = track[frame]
    nodes = [0]
    for way in 1, -1:
        for distance in range(1, _NEIGHBOURS + 2):
            other = track.get(frame + way * distance)
            if other is None or np.isnan(other.match[view]):
                break
            nodes.append(way * distance)
    nodes = sorted(nodes, key=lambda node: abs(node + error.delay))[: 2 * _NEIGHBOURS]
    if len(nodes) < 2:  # Nothing says how fast the bone is moving.
        return np.zeros(6), abs(error.delay) * np.repeat([10.0, 10.0 / own.radius], 3)
    poses = np.array([own.poses[view], *(track[frame + node].poses[view] for node in nodes)])
    path = offsets_of(poses, own.pivot)[1:]
    times = np.add(nodes, error.delay)
    fine, coarse = (
        np.linalg.solve(np.vander(times[:n], increasing=True), path[:n])
        for n in (len(nodes), len(nodes) - 1)
    )
    return fine[0], np.hypot(fine[0] - coarse[0], error.delay_sd * fine[1])


def _growth(blocks: Sequence[Floats], rays: Floats) -> tuple[float, float]:
    """A bone larger than its model looks nearer to every source at once."""
    extended = []
    for own, ray in zip(blocks, rays, strict=True):
        unknowns = np.column_stack([np.eye(6), np.append(-ray, np.zeros(3))])
        rows = unknowns.T @ own
        extended.append(np.dstack([rows[:, :, :6] @ unknowns, rows[:, :, 6]]))
    systems = np.concatenate(extended)
    whole = systems.sum(axis=0)
    growth = np.linalg.solve(whole[:, :7] + 1e-6 * np.eye(7), whole[:, 7])[6]
    return float(growth), float(np.sqrt(abs(jackknife(systems)[6, 6])))
