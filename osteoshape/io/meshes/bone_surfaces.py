"""The surface of a bone or implant, from a mesh or a label map."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from osteoshape.errors import InputError
from osteoshape.geometry.label_surface import label_surface
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.spaces import Space
from osteoshape.geometry.volume import Volume
from osteoshape.io.files.reading import naming
from osteoshape.io.images.label_maps import LabelMap
from osteoshape.io.images.volumes import VOLUME_SUFFIXES, read_volume
from osteoshape.io.meshes.reader import MESH_SUFFIXES, read_mesh_and_space
from osteoshape.io.trials.reuse import reused


class ModelReader:
    """Reads the models of several bones, and each label map or CT that they share only once."""

    def __init__(self) -> None:
        self._label_maps: dict[Path, LabelMap] = {}
        self._scans: dict[Path, Volume] = {}

    def read_ct(self, path: Path) -> Volume:
        if path not in self._scans:
            self._scans[path] = read_volume(path)
        return self._scans[path]

    def read_masked(self, path: Path) -> Mesh:
        ct = self.read_ct(path)
        with naming(path):
            return masked_surface(ct)

    def read(self, path: Path, label: int | str | None = None) -> tuple[Mesh, Space]:
        with naming(path):
            if path.name.lower().endswith(VOLUME_SUFFIXES):
                if path not in self._label_maps:
                    self._label_maps[path] = LabelMap(path)
                return reused(label_surface, self._label_maps[path].mask(label)), "LPS"
            if path.suffix.lower() not in MESH_SUFFIXES:
                suffixes = ", ".join(MESH_SUFFIXES + VOLUME_SUFFIXES)
                raise InputError(f"a model must be one of {suffixes}")
            if label is not None:
                raise InputError(
                    "'label' applies to a label map, and this is a mesh; leave 'label' out"
                )
            mesh, space = read_mesh_and_space(path)
            return reused(Mesh, mesh.vertices, mesh.faces), space


def masked_surface(ct: Volume) -> Mesh:
    """The surface of a CT in which everything but one bone has been set to one value.

    That is its lowest value, or else 0, which fatty marrow may be below.
    """
    corners = ct.voxels[np.ix_(*[[0, -1]] * 3)]
    empty = 0 if np.median(corners) == 0 else ct.voxels.min()
    if (corners != empty).sum() > 2:
        raise InputError(
            "this CT is not masked to one bone, so it cannot be the model too; "
            "give the bone a mesh or a label map"
        )
    bone = Volume(ct.voxels != empty, ct.affine).trimmed()
    # Marrow that has the background's value, or was clipped to it, is no cavity.
    solid = ndimage.binary_fill_holes(bone.voxels) if bone.voxels.size else bone.voxels
    return reused(label_surface, Volume(solid, bone.affine))


def read_model(path: Path, label: int | str | None = None) -> Mesh:
    """`label` is a value of a label map or a segment's name, and may be left out if it has one."""
    return ModelReader().read(path, label)[0]
