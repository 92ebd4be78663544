"""Where a view's source and detector are in the scene."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from GMMRegistrationLib.trial.scene_view import SceneView
from osteoshape.arrays import Floats
from osteoshape.geometry.rays import meeting_equations
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.geometry.spaces import to_ras
from osteoshape.scene.transforms import read_matrix

_USUAL_SHARE_OF_THE_WAY = 0.8
# Two rays less than about 6° apart say too little of where they meet.
_PARALLEL = 0.0025


@dataclass(frozen=True, eq=False)
class DetectorPlane:
    """A view's X-ray source and the plane that its frames lie in, in RAS.

    Attributes:
        corners: The frame's, (4, 3): bottom left, bottom right, top left and top right.
        plane: A pose at the frame's middle, with x right, y up and z towards the source.
    """

    source: Floats
    corners: Floats
    plane: Floats

    @classmethod
    def of(cls, view: SceneView) -> Self:
        camera = view.camera
        source = transform_points(to_ras(), camera.source)
        normal = -to_ras()[:3, :3] @ camera.R[2]
        right = to_ras()[:3, :3] @ camera.R[0]
        # A saved volume's geometry is rounded, so only the distance is taken from it.
        distance = (source - read_matrix(view.volume.GetIJKToRASMatrix)[:3, 3]) @ normal
        pixels = np.array([[0, 1], [1, 1], [0, 0], [1, 0]]) * [camera.width, camera.height] - 0.5
        corners = transform_points(to_ras(), camera.back_project(pixels, distance))
        axes = np.column_stack([right, np.cross(normal, right), normal])
        return cls(source, corners, make_pose(axes, corners.mean(axis=0)))

    @property
    def normal(self) -> Floats:
        return self.plane[:3, 2]

    @property
    def middle(self) -> Floats:
        return self.plane[:3, 3]

    @property
    def size(self) -> Floats:
        """Width and height in mm."""
        return np.asarray(np.ptp(self.corners @ self.plane[:3, :2], axis=0))

    def depth(self, points: Floats) -> Floats:
        """How far points (..., 3) are in front of the source."""
        return (self.source - points) @ self.normal

    def along_rays(self, points: Floats, depth: Floats) -> Floats:
        """Points (..., 3) slid along their rays to one depth."""
        return self.source + (points - self.source) * (depth / self.depth(points))[..., None]

    def shadow(self, points: Floats) -> Floats:
        """Where the rays through points (..., 3) meet the detector."""
        return self.along_rays(points, self.depth(self.middle))


def middle_of(detectors: list[DetectorPlane]) -> Floats:
    """The point nearest to every central ray, and to the usual depth if they leave that open."""
    first = detectors[0]
    usual = first.source + _USUAL_SHARE_OF_THE_WAY * (first.middle - first.source)
    rays = ((each.source - usual, each.middle - each.source) for each in detectors)
    system, target = meeting_equations(rays)
    middle: Floats = usual + np.linalg.lstsq(system, target, rcond=_PARALLEL)[0]
    return middle
