"""The pose, size and shape that lay one end of an average bone on a surface."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from osteoshape.arrays import Floats
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.simplify import sample_points
from osteoshape.kinematics.axes.reference import FITTED_MM, Reference

_SAMPLES = 60_000
_NEIGHBOURS = 3
_FEW_POINTS = 190
# Every accepted scan holds all but this much of the fitted end, so fits are judged on the rest.
_UNJUDGED_MM = 6
_WORST_GAP_MM = 4
# Neighbouring errors are correlated, so this much surface counts as one measurement of ±1 mm.
_PATCH_MM2 = 60
_SIZE_DEVIATION = 0.1


@dataclass(frozen=True, eq=False)
class SurfaceCloud:
    """Points spread evenly over an outward-facing mesh, so that its triangles do not matter."""

    points: Floats
    normals: Floats
    tree: KDTree
    flip: int = 1  # The tree's x, times this, is that of the points.

    @classmethod
    def on(cls, mesh: Mesh) -> "SurfaceCloud":
        points, normals = sample_points(mesh, _SAMPLES)
        return cls(points, normals, KDTree(points, 32, balanced_tree=False, compact_nodes=False))

    def mirrored(self) -> "SurfaceCloud":
        signs = (-1, 1, 1)
        return SurfaceCloud(self.points * signs, self.normals * signs, self.tree, -self.flip)

    def nearest(self, places: Floats, roughly: bool) -> tuple[Floats, Floats]:
        """The surface's point and normal for each place. An exact search is slow from afar."""
        places = places * (self.flip, 1, 1)
        if roughly:
            found = self.tree.query(places, eps=1)[1]
            return self.points[found], self.normals[found]
        found = np.moveaxis(self.tree.query(places, _NEIGHBOURS, eps=0.1)[1], -1, 0)
        return self.points[found].mean(axis=0), self.normals[found].mean(axis=0)


@dataclass(frozen=True, eq=False)
class KneeFit:
    """`pose` carries the average bone's axes; `points` are the fitted knee in those axes."""

    pose: Floats
    points: Floats
    size: float
    misfit: float  # The mean distance to the surface, in mm at the average bone's size.


def best_start(surface: SurfaceCloud, knee: Reference, poses: Floats) -> Floats:
    """Fit a few of the knee's points from each of `poses`, and return the pose that fits best."""
    fits = _fit(surface, knee.thinned(len(knee.points) // _FEW_POINTS), poses, 9, roughly=True)
    return min(fits, key=lambda fit: fit.misfit).pose


def fit_knee(surface: SurfaceCloud, knee: Reference, pose: Floats) -> KneeFit:
    return _fit(surface, knee, pose[None], 16, roughly=False)[0]


def _fit(
    surface: SurfaceCloud, knee: Reference, poses: Floats, steps: int, roughly: bool
) -> list[KneeFit]:
    """Gauss–Newton on point-to-plane distances, with robust weights that narrow at each step."""
    centred = knee.points - np.average(knee.points, 0, knee.areas)
    modes = np.concatenate([[_SIZE_DEVIATION * centred], knee.modes])
    columns = np.c_[knee.normals, knee.normals, np.einsum("kij,ij->ik", modes, knee.normals)]
    jacobians = np.tile(columns, (len(poses), 1, 1))
    scores, points = np.zeros((len(poses), len(modes))), np.tile(knee.points, (len(poses), 1, 1))
    for tolerance in np.maximum(8 * 0.8 ** np.arange(steps), 2):
        offsets, facing = _matches(surface, knee, poses, points, roughly)
        weights = facing / (1 + np.sum(offsets**2, axis=2) / tolerance**2) ** 2
        jacobians[..., 3:6] = np.cross(points, knee.normals)
        weighted = jacobians.swapaxes(1, 2) * (weights * knee.areas / _PATCH_MM2)[:, None]
        prior = np.r_[np.full(6, 1e-3), np.full(len(modes), (tolerance / 2) ** 2)]
        gradients = weighted @ np.sum(offsets * knee.normals, axis=2, keepdims=True)
        gradients[:, 6:, 0] -= prior[6:] * scores
        step = np.linalg.solve(weighted @ jacobians + np.diag(prior), gradients)[..., 0]
        moves = np.tile(np.eye(4), (len(poses), 1, 1))
        moves[:, :3, :3], moves[:, :3, 3] = (
            Rotation.from_rotvec(step[:, 3:6]).as_matrix(),
            step[:, :3],
        )
        poses = poses @ moves
        scores += step[:, 6:]
        points = knee.points + np.tensordot(scores, modes, 1)
    sizes = 1 + _SIZE_DEVIATION * scores[:, 0]
    misfits = _misfits(knee, *_matches(surface, knee, poses, points, roughly), sizes)
    return list(map(KneeFit, poses, points, sizes.tolist(), misfits.tolist()))


def _matches(
    surface: SurfaceCloud, knee: Reference, poses: Floats, points: Floats, roughly: bool
) -> tuple[Floats, Floats]:
    """Each point's offset to the surface, and a weight from 0 to 1 for how well the normals agree.

    The weight keeps the cap on a cut shaft, and the wall of a canal, out of the fit.
    """
    turns = poses[:, :3, :3]
    placed = points @ turns.swapaxes(1, 2) + poses[:, None, :3, 3]
    nearest, normals = surface.nearest(placed, roughly)
    cosines = np.sum(normals @ turns * knee.normals, axis=2)
    return (nearest - placed) @ turns, np.clip((cosines - 0.3) / 0.4, 0, 1)


def _misfits(knee: Reference, offsets: Floats, facing: Floats, sizes: Floats) -> Floats:
    # Up to a millimetre along the surface is only the spacing of its samples.
    across = np.abs(np.sum(offsets * knee.normals, axis=2))
    gaps = np.maximum(across, np.linalg.norm(offsets, axis=2) - 1) / np.abs(sizes)[:, None]
    gaps = np.where(facing > 0, np.minimum(gaps, _WORST_GAP_MM), _WORST_GAP_MM)
    judged = knee.depths < FITTED_MM[knee.kind] - _UNJUDGED_MM
    return np.asarray(np.average(gaps, 1, knee.areas * judged))
