"""The part of a CT around one bone, on whose grey values its fit is finished."""

from dataclasses import dataclass

import numpy as np
import slicer

from osteoshape.errors import InputError
from osteoshape.geometry.spaces import Space, from_ras, to_ras
from osteoshape.geometry.volume import Volume
from osteoshape.scene.nodes import Node, add_node, describe, is_a, remove_node, required_node
from osteoshape.scene.storage.memo import remembered
from osteoshape.scene.storage.parameters import get_parameter, set_parameters
from osteoshape.scene.surfaces import NamedMesh
from osteoshape.scene.transforms import ijk_to_world

_ROLE = "CT"


def source_volume(surface: Node) -> Node:
    """The volume on which a segmentation was drawn, if the scene knows it."""
    if not is_a(surface, "vtkMRMLSegmentationNode"):
        return None
    volume = surface.GetNodeReference(surface.GetReferenceImageGeometryReferenceRole())
    return volume if _is_grey(volume) else None


def crop_ct(volume: Node, surface: NamedMesh) -> Volume:
    """What the scene shows of a volume around a surface, in the surface's numbers."""
    part = _read(volume, surface.space).around(surface.mesh.vertices)
    if min(part.voxels.shape) < 2:
        raise InputError(
            f"{surface.name!r} does not lie inside {describe(volume)}: choose its own CT, or none"
        )
    return part


@dataclass(frozen=True)
class BoneCt:
    """A bone's hidden copy, which lies where its model does before any pose."""

    bone: Node

    def create(self, ct: Volume, name: str, space: Space) -> None:
        volume = add_node(
            self.bone.GetScene(), "vtkMRMLScalarVolumeNode", f"{name} CT", hidden=True
        )
        volume.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(to_ras(space) @ ct.affine))
        slicer.util.updateVolumeFromArray(volume, ct.voxels)
        self.bone.SetNodeReferenceID(_ROLE, volume.GetID())
        set_parameters(self.bone, has_ct=True)

    def read(self, space: Space) -> Volume | None:
        if not get_parameter(self.bone, "has_ct"):
            return None
        volume = required_node(self.bone, _ROLE, "remove the bone and add it again")
        image = volume.GetImageData()
        stamp = ijk_to_world(volume).tobytes(), None if image is None else image.GetMTime()
        return remembered(volume, "ct", stamp, lambda: _read(volume, space))

    def remove(self) -> None:
        remove_node(self.bone.GetNodeReference(_ROLE))


def _read(volume: Node, space: Space) -> Volume:
    if not _is_grey(volume):
        raise InputError(f"{describe(volume)} is not a volume of grey values")
    voxels = np.array(slicer.util.arrayFromVolume(volume))  # A copy, which edits cannot reach.
    return Volume(voxels, from_ras(space) @ ijk_to_world(volume))


def _is_grey(node: Node) -> bool:
    """Whether it is a plain scalar volume. Label maps and colour volumes are its subclasses."""
    return (
        is_a(node, "vtkMRMLScalarVolumeNode")
        and node.GetClassName() == "vtkMRMLScalarVolumeNode"
        and node.GetImageData() is not None
    )
