"""ECM on one shape and the poses of several frames together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from osteoshape.arrays import Floats
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import move_pose
from osteoshape.registration.gmm.ecm import ViewMixture, imaged_part
from osteoshape.registration.gmm.equations import RESIDUAL
from osteoshape.registration.gmm.pyramid import POINT_SPACING, ViewPyramid
from osteoshape.registration.model.prepared import ContourModel, deform, deformable_model
from osteoshape.registration.model.silhouette import VERTEX
from osteoshape.registration.trial import Bone

# Errors stay alike for about this far along a contour, and from frame to frame too.
_CORRELATION_MM = 25.0
_POSE_DAMPING = np.array([0.01, 0.01, 0.01, 20, 20, 20])


@dataclass(frozen=True, eq=False)
class DeformedShape:
    """`mean`, moved by `scores` times `modes`. The scores' prior is the standard normal."""

    mean: Mesh
    template: ContourModel
    modes: Floats
    scores: Floats

    @cached_property
    def mesh(self) -> Mesh:
        moves = np.tensordot(self.scores.astype(np.float32), self.modes, 1)
        return Mesh(self.mean.vertices + moves, self.mean.faces)

    @cached_property
    def model(self) -> ContourModel:
        return deform(self.template, self.mesh)

    def extended(self, modes: Floats) -> "DeformedShape":
        scores = np.append(self.scores, np.zeros(len(modes)))
        return replace(self, modes=np.concatenate([self.modes, modes]), scores=scores)

    def mirrored(self) -> "DeformedShape":
        """The mean shape of the other side."""
        flip = np.array([-1, 1, 1], np.float32)
        mean = self.mean.mirrored()
        template = deformable_model(Bone("mirror image", mean))
        return DeformedShape(mean, template, self.modes * flip, np.zeros_like(self.scores))


@dataclass(frozen=True, eq=False)
class KeyFrame:
    frame: int
    pyramids: Sequence[ViewPyramid]
    pose: Floats

    def mixtures(self, shape: DeformedShape, level: int) -> list[ViewMixture]:
        for pyramid in self.pyramids:
            pyramid.model = shape.model
        return [ViewMixture(each, self.pose, level, False) for each in self.pyramids]


def shape_step(
    shape: DeformedShape, keys: Sequence[KeyFrame], level: int
) -> tuple[DeformedShape, list[KeyFrame]]:
    """One E-step in every frame, then one Gauss–Newton step on all poses and scores."""
    pose_rows, vertex_rows, residuals, pivots = [], [], [], []
    for key in keys:
        mixtures = key.mixtures(shape, level)
        points = np.concatenate([mixture.points for mixture in mixtures])
        pivots.append(imaged_part(mixtures)[0])
        rows = np.concatenate([_rows(mixture, pivots[-1]) for mixture in mixtures])
        columns = 3 * points[:, VERTEX].astype(int)[:, None] + np.arange(3)
        entries = (
            (rows[:, :3] @ key.pose[:3, :3]).ravel(),
            columns.ravel(),
            3 * np.arange(len(rows) + 1),
        )
        vertex_rows.append(sparse.csr_array(entries, shape=(len(rows), shape.mean.vertices.size)))
        pose_rows.append(rows[:, :6])
        residuals.append(rows[:, RESIDUAL])
    by_pose, by_vertex = sparse.block_diag(pose_rows, "csr"), sparse.vstack(vertex_rows, "csr")
    residual = np.concatenate(residuals)

    # Summing by vertex first keeps the cost from growing with the number of frames.
    seen = np.unique(by_vertex.indices)
    by_vertex = by_vertex[:, seen]
    modes = shape.modes.reshape(len(shape.modes), -1)[:, seen].T.astype(float)
    coupling = (by_pose.T @ by_vertex) @ modes
    system = np.block(
        [
            [
                (by_pose.T @ by_pose).toarray() + np.diag(np.tile(_POSE_DAMPING, len(keys))),
                coupling,
            ],
            [coupling.T, modes.T @ ((by_vertex.T @ by_vertex) @ modes) + np.eye(len(shape.scores))],
        ]
    )
    pull = np.append(by_pose.T @ residual, modes.T @ (by_vertex.T @ residual) - shape.scores)
    step = linalg.cho_solve(linalg.cho_factor(system), pull)

    moved = []
    for key, pivot, motion in zip(keys, pivots, step[: 6 * len(keys)].reshape(-1, 6), strict=True):
        pose = move_pose(key.pose, pivot, motion[:3], np.degrees(motion[3:]))
        moved.append(replace(key, pose=pose))
    return replace(shape, scores=shape.scores + step[6 * len(keys) :]), moved


def _rows(mixture: ViewMixture, pivot: Floats) -> Floats:
    spacing_mm = POINT_SPACING * mixture.factor / mixture.pyramid.pixels_per_mm
    share = min(spacing_mm / _CORRELATION_MM, 1)
    return mixture.rows(mixture.e_step(), pivot) * float(np.sqrt(share))
