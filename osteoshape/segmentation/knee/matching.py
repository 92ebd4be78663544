"""Laying a template on the cores of a scan's bones, from many starts at once."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from osteoshape.arrays import Bools, Floats
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.segmentation.knee.bone_map import BoneMap
from osteoshape.segmentation.knee.network import CORE_MM
from osteoshape.segmentation.knee.templates import SIZE_DEVIATION, BoneTemplate

_PATCH_MM2 = 60  # Neighbouring errors are correlated, so this much surface is one measurement.
_MATCH_MM = 2.0
_KNEE_MM = 115


class CoreDistances:
    """The depth below the surface of what is `inside` a core, and that surface's outward normal.

    Row a of `steps` leads along array axis a, and the first voxel lies at `origin`.
    """

    def __init__(self, inside: Bools, steps: Floats, origin: Floats) -> None:
        self.inside, self.steps, self.origin = inside, steps, origin
        self._to_indices = np.linalg.inv(steps)
        spacing = np.linalg.norm(steps, axis=1)
        inner, outer = (
            ndimage.distance_transform_edt(each, spacing) for each in (self.inside, ~self.inside)
        )
        depth = inner - outer - np.sign(inner - outer) * spacing.mean() / 2
        depth = ndimage.gaussian_filter(depth, 0.6, output=np.float32, mode="nearest")
        normals = -np.stack(np.gradient(depth), axis=-1) @ self._to_indices.T.astype(np.float32)
        normals /= np.linalg.norm(normals, axis=-1, keepdims=True) + 1e-6
        self._table = np.concatenate([depth[..., None], normals], axis=-1).reshape(-1, 4)

    @classmethod
    def of(cls, bones: BoneMap) -> "CoreDistances":
        return cls(bones.core[::2, ::2, ::2] > 0, 2 * bones.steps, np.zeros(3))

    def without(self, found: "Match") -> "CoreDistances":
        """The joint around a matched bone, less that bone, so that no other is matched to it."""
        middle = (found.centre - self.origin) @ self._to_indices
        reach = _KNEE_MM / np.linalg.norm(self.steps, axis=1)
        first = np.clip(middle - reach, 0, np.subtract(self.inside.shape, 2)).astype(int)
        stop = np.maximum(middle + reach, first + 2).astype(int)
        inside = self.inside[tuple(map(slice, first, stop))].copy()
        origin = self.origin + first @ self.steps
        distances, heights = found.offsets(origin + np.argwhere(inside) @ self.steps)
        inside[inside] = heights > CORE_MM + 0.2 * np.where(distances < 40, distances, -distances)
        return CoreDistances(inside, self.steps, origin)

    def at(self, places: Floats) -> tuple[Floats, Floats, Bools]:
        """The depths and normals at places (…, 3), and whether the scan holds them."""
        places = places - self.origin
        indices = np.rint(places @ self._to_indices)
        cells = indices.clip(0, np.subtract(self.inside.shape, 1))
        _, rows, columns = self.inside.shape
        found = self._table.take((cells @ (rows * columns, columns, 1)).astype(int), axis=0)
        depths = found[..., 0] - np.vecdot(found[..., 1:], places - cells @ self.steps)
        return depths, found[..., 1:], np.abs(indices - cells) @ np.ones(3) == 0


@dataclass(frozen=True, eq=False)
class Match:
    """A template in a scan.

    Attributes:
        pose: From the template's coordinates. It mirrors for a right knee.
        scores: Of the template's modes.
        seen: The area in mm² that lies in the scan.
        support: That which lies on a core's surface, less that which lies far from one.
    """

    template: BoneTemplate
    pose: Floats
    scores: Floats
    seen: float
    support: float

    @property
    def quality(self) -> float:
        """From −1 to 1 for a perfect match."""
        return self.support / max(self.seen, _PATCH_MM2)

    @property
    def size(self) -> float:
        return float(1 + SIZE_DEVIATION * self.scores[0])

    @property
    def centre(self) -> Floats:
        return transform_points(self.pose, self.template.centre)

    @property
    def points(self) -> Floats:
        """The matched surface, in the template's coordinates."""
        return self.template.points + np.tensordot(self.scores, self.template.modes, 1)

    @property
    def sized(self) -> Floats:
        """The pose, with the change of size about the template's centre."""
        return self.pose @ make_pose(self.size * np.eye(3), (1 - self.size) * self.template.centre)

    def offsets(self, places: Floats) -> tuple[Floats, Floats]:
        """How far places (n, 3) are from the nearest matched point, and how far above it."""
        own, points = transform_points(np.linalg.inv(self.pose), places), self.points
        distances, nearest = KDTree(points).query(own, eps=0.2)
        return distances, np.vecdot(own - points[nearest], self.template.normals[nearest])

    def distances(self, places: Floats) -> Floats:
        """How far places (n, 3) lie outside the whole bone, which is only of the average shape."""
        bone, own = self.template, transform_points(np.linalg.inv(self.sized), places)
        distances, nearest = KDTree(bone.whole).query(own)
        outside = np.vecdot(own - bone.whole[nearest], bone.whole_normals[nearest]) > 0
        return np.asarray(distances * outside)


def match(
    cores: CoreDistances,
    bone: BoneTemplate,
    starts: Floats,
    tolerances: Floats,
    leeway: tuple[float, float] = (30, 40),
    points: int | None = None,
    modes: int | None = None,
) -> list[Match]:
    """Gauss–Newton on point-to-plane distances from each start (n, 4, 4), the best match first.

    Args:
        tolerances: For each step, the distance in mm beyond which a point hardly counts.
        leeway: The deviation of the pose from its start, in mm and degrees.
        points, modes: How many of the template's to use, if not all.
    """
    centred, normals = bone.points[:points] - bone.centre, bone.normals[:points]
    areas = bone.areas[:points] * bone.areas.sum() / bone.areas[:points].sum()
    moves = bone.modes[:modes, :points]
    jacobian = np.column_stack([normals, np.cross(centred, normals), np.vecdot(moves, normals).T])
    count = jacobian.shape[1]
    squares = (jacobian[:, None] * jacobian[..., None]).reshape(len(jacobian), -1)
    deviations = np.r_[np.repeat([leeway[0], np.radians(leeway[1])], 3), np.ones(len(moves))]
    turns, shifts = starts[:, :3, :3], starts[:, :3, :3] @ bone.centre + starts[:, :3, 3]
    state = np.zeros((len(starts), count))

    def measure() -> tuple[Floats, Floats, Bools]:
        shapes = centred + np.tensordot(state[:, 6:], moves, 1)
        depths, outwards, seen = cores.at(shapes @ turns.mT + shifts[:, None])
        facing = np.clip(2.5 * np.vecdot(outwards, normals @ turns.mT) - 0.5, 0, 1)
        return depths, facing, seen

    for tolerance in tolerances:
        depths, facing, seen = measure()
        weights = seen * facing * areas / _PATCH_MM2 / (1 + (depths / tolerance) ** 2) ** 2
        prior = (tolerance / deviations) ** 2
        curvature = (weights @ squares).reshape(-1, count, count) + np.diag(prior)
        step = np.linalg.solve(
            curvature, ((weights * depths) @ jacobian - prior * state)[..., None]
        )
        shifts = shifts + (turns @ step[:, :3])[..., 0]
        turns = turns @ Rotation.from_rotvec(step[:, 3:6, 0]).as_matrix()
        state += step[..., 0]
    depths, facing, seen = measure()
    tolerance = max(tolerances[-1], _MATCH_MM)
    supports = (seen * (2 * facing * np.exp(-((depths / tolerance) ** 2)) - 1)) @ areas
    supports -= _PATCH_MM2 / 2 * np.sum((state / deviations) ** 2, axis=1)
    poses = starts.copy()
    poses[:, :3] = np.concatenate([turns, (shifts - turns @ bone.centre)[..., None]], axis=2)
    return [
        Match(bone, poses[n], state[n, 6:], float(seen[n] @ areas), float(supports[n]))
        for n in np.argsort(-supports, kind="stable")
    ]
