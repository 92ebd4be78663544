"""The surfaces of many specimens, from meshes, label maps and folders of them."""

from collections.abc import Sequence
from pathlib import Path

from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.io.meshes import MESH_SUFFIXES
from osteoshape.io.models import read_model
from osteoshape.io.reading import naming
from osteoshape.io.volumes import VOLUME_SUFFIXES

_SUFFIXES = MESH_SUFFIXES + VOLUME_SUFFIXES


def read_specimens(paths: Sequence[Path], label: int | str | None = None) -> dict[str, Mesh]:
    """Surfaces by their files' names, without suffixes. `label` picks the bone in label maps."""
    files = [file for path in paths for file in _files(path)]
    names = [_name(file) for file in files]
    if len(set(names)) < len(names):  # As with a folder for each subject.
        names = [f"{file.resolve().parent.name}_{_name(file)}" for file in files]
    named: dict[str, Path] = {}
    for name, file in zip(names, files, strict=True):
        if name in named:
            raise InputError(f"{named[name]} and {file} would be the same specimen; give only one")
        named[name] = file
    return {
        name: read_model(file, None if file.suffix.lower() in MESH_SUFFIXES else label)
        for name, file in named.items()
    }


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    with naming(path):
        visible = (file for file in path.iterdir() if not file.name.startswith("."))
        files = sorted(file for file in visible if file.name.lower().endswith(_SUFFIXES))
        if not files:
            raise InputError(f"the folder has no files that end in {', '.join(_SUFFIXES)}")
    return files


def _name(file: Path) -> str:
    stem = Path(file.stem).stem if file.suffix.lower() == ".gz" else file.stem
    return stem.removesuffix(".seg")
