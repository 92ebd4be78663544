"""The surface of a bone or implant, from a mesh or a label map."""

from pathlib import Path

from osteoshape.errors import InputError
from osteoshape.geometry.label_surface import label_surface
from osteoshape.geometry.mesh import Mesh
from osteoshape.io.label_maps import LabelMap
from osteoshape.io.meshes import MESH_SUFFIXES, read_mesh
from osteoshape.io.reading import naming
from osteoshape.io.volumes import VOLUME_SUFFIXES


class ModelReader:
    """Reads the models of several bones, and each label map that they share only once."""

    def __init__(self) -> None:
        self._label_maps: dict[Path, LabelMap] = {}

    def read(self, path: Path, label: int | str | None = None) -> Mesh:
        with naming(path):
            if path.name.lower().endswith(VOLUME_SUFFIXES):
                if path not in self._label_maps:
                    self._label_maps[path] = LabelMap(path)
                return label_surface(self._label_maps[path].mask(label))
            if path.suffix.lower() not in MESH_SUFFIXES:
                suffixes = ", ".join(MESH_SUFFIXES + VOLUME_SUFFIXES)
                raise InputError(f"a model must be one of {suffixes}")
            if label is not None:
                raise InputError("'label' applies to a label map, and this is a mesh")
            return read_mesh(path)


def read_model(path: Path, label: int | str | None = None) -> Mesh:
    """`label` is a value of a label map or a segment's name, and may be left out if it has one."""
    return ModelReader().read(path, label)
