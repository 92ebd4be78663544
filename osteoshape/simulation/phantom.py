"""A knee of bone and flesh that can be scanned, bent and X-rayed."""

from collections.abc import Mapping

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Floats
from osteoshape.geometry.drr import Padded, padded
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.volume import Volume
from osteoshape.registration.trial import Side
from osteoshape.simulation.anatomy import LABELS, knee_bones, moved
from osteoshape.simulation.bone_tissue import BoneTissue, trabecular_texture
from osteoshape.simulation.flesh import AIR_HU, Flesh
from osteoshape.simulation.motion import Joint
from osteoshape.simulation.voxelise import Grid

_CT_BOX = np.array([[-75.0, -78.0, -100.0], [75.0, 72.0, 80.0]])
_CT_NOISE_HU = 14
# Far enough along each shaft that its end never enters the field.
_XRAY_BOX = np.array([[-120.0, -100.0, -230.0], [120.0, 270.0, 210.0]])
_FLESH_VOXEL_MM = 3.5


class KneePhantom:
    """Everything is in the CT's coordinates, which are the axes of the straight knee."""

    def __init__(self, surfaces: Mapping[str, Mesh], side: Side, rng: np.random.Generator) -> None:
        bones = knee_bones(surfaces)
        self._joint = Joint(bones, side)
        straight = self._joint.poses(0)
        self._from_ct = {name: np.linalg.inv(pose) for name, pose in straight.items()}
        self.surfaces = {name: moved(mesh, straight[name]) for name, mesh in bones.items()}
        texture = trabecular_texture(rng)
        self._tissues = {n: BoneTissue(n, mesh, texture) for n, mesh in self.surfaces.items()}
        self._flesh = Flesh(self.surfaces)

    def poses(self, flexion: float) -> dict[str, Floats]:
        """Where the bones go from their place in the CT, with the femur held still."""
        return {n: pose @ self._from_ct[n] for n, pose in self._joint.poses(flexion).items()}

    def scan(
        self, spacing: Floats, rng: np.random.Generator, box: Floats = _CT_BOX
    ) -> tuple[Volume, Volume]:
        """A CT in Hounsfield units between the two corners of `box`, and its label map."""
        grid = Grid.between(box[0], box[1], spacing)
        units = self._flesh.sample(grid, self.poses(0))
        labels = np.zeros(grid.shape, np.uint8)
        for name, tissue in self._tissues.items():
            part, place = grid.around(tissue.surface.vertices)
            share, added = tissue.sample(part)
            units[place] += ndimage.gaussian_filter(added, 0.5)
            labels[place][share >= 0.5] = LABELS[name]
        units += _CT_NOISE_HU * rng.standard_normal(grid.shape, np.float32) + AIR_HU
        return grid.volume(np.rint(units).astype(np.int16)), grid.volume(labels)

    def flesh(self, poses: Mapping[str, Floats]) -> Padded:
        grid = Grid.between(_XRAY_BOX[0], _XRAY_BOX[1], np.full(3, _FLESH_VOXEL_MM))
        return padded(grid.volume(self._flesh.sample(grid, poses)))

    def bone(self, name: str, voxel_mm: float) -> Padded:
        """What a bone adds to the flesh."""
        tissue = self._tissues[name]
        field = Grid.between(_XRAY_BOX[0], _XRAY_BOX[1], np.full(3, voxel_mm))
        vertices = tissue.surface.vertices
        grid, _ = field.around(vertices[np.abs(vertices[:, 2]) < 20 - _XRAY_BOX[0, 2]])
        return padded(grid.volume(tissue.sample(grid)[1]))
