"""The trial file: TOML that names a recording's calibrations, frames and models."""

import tomllib
from dataclasses import replace
from pathlib import Path

from osteoshape.errors import InputError
from osteoshape.io.axes import read_axes
from osteoshape.io.bone_models import shipped_bone
from osteoshape.io.calibration import read_camera
from osteoshape.io.frames import open_frames
from osteoshape.io.models import ModelReader
from osteoshape.io.outlines import open_outlines
from osteoshape.io.reading import naming, read_text
from osteoshape.io.shape_models import read_shape_model
from osteoshape.io.toml_table import Table
from osteoshape.registration.modelled_bone import modelled_bone
from osteoshape.registration.trial import Bone, Side, Trial, View

_VIEW_KEYS = ("calibration", "frames", "outlines")
_BONE_KEYS = ("name", "model", "label", "ct", "start", "material", "axes")
_SHIPPED = "shipped:"


def read_trial(path: Path) -> Trial:
    """Calibrations and models are read now; frames and outlines when they are asked for."""
    with naming(path):
        trial = Table(_parse(read_text(path)), ("side", "view", "bone"), "the trial")
        views, bones = trial.tables("view", _VIEW_KEYS), trial.tables("bone", _BONE_KEYS)
        names = [bone.text("name") for bone in bones]
        _require_distinct(views, path.parent)
        models, side = ModelReader(), trial.optional("side", str)
        return Trial(
            [_view(view, path.parent, names) for view in views],
            [_bone(bone, path.parent, models, side) for bone in bones],
            side,
        )


def _parse(text: str) -> dict[str, object]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = "; write paths with / or in single quotes" if "\\" in text else ""
        raise InputError(f"this is not valid TOML: {error}{hint}") from error


def _path(table: Table, key: str, folder: Path) -> Path:
    text = table.text(key)
    if any(character < " " for character in text):
        raise InputError(
            f"{key!r} in {table.where} reads {text!r}, in which a backslash has escaped a letter; "
            "write paths with / or in single quotes"
        )
    path = folder / text.replace("\\", "/")
    if not path.exists():
        raise InputError(f"{key!r} in {table.where} names {path}, which does not exist")
    return path


def _require_distinct(views: list[Table], folder: Path) -> None:
    """A view that was copied and not edited would pass for a second direction."""
    for key in "calibration", "frames":
        seen: dict[Path, Table] = {}
        for view in views:
            if (twin := seen.setdefault(_path(view, key, folder).resolve(), view)) is not view:
                raise InputError(f"{twin.where} and {view.where} have the same {key!r}")


def _view(table: Table, folder: Path, bone_names: list[str]) -> View:
    camera = read_camera(_path(table, "calibration", folder))
    source = _path(table, "frames", folder)
    frames = open_frames(source, camera)
    listed = table.optional("outlines", dict) or {}
    paths = Table(listed, bone_names, f"the outlines of {table.where}")
    outlines = {name: open_outlines(_path(paths, name, folder), frames, camera) for name in listed}
    # The name reaches the report, and the folders above it may be named after a patient.
    return View(camera, frames, outlines, source.name or table.where)


def _bone(table: Table, folder: Path, models: ModelReader, side: Side | None) -> Bone:
    axes = None if table.optional("axes", str) is None else read_axes(_path(table, "axes", folder))
    return replace(_modelled(table, folder, models, side), axes=axes)


def _modelled(table: Table, folder: Path, models: ModelReader, side: Side | None) -> Bone:
    name, model, start = table.text("name"), table.text("model"), table.optional("start", list)
    if model.startswith(_SHIPPED) or model.lower().endswith(".npz"):
        for key in "label", "ct", "material":
            if table.optional(key, int, str) is not None:
                raise InputError(f"{key!r} in {table.where} does not apply to a shape model")
        if model.startswith(_SHIPPED):
            return shipped_bone(name, model.removeprefix(_SHIPPED), side, start)
        return modelled_bone(name, read_shape_model(_path(table, "model", folder)), start)
    path, label = _path(table, "model", folder), table.optional("label", int, str)
    scan = None if table.optional("ct", str) is None else _path(table, "ct", folder)
    mesh = models.read_masked(path) if path == scan and label is None else models.read(path, label)
    ct = None if scan is None else models.read_ct(scan).around(mesh.vertices)
    return Bone(name, mesh, start, table.optional("material", str) or Bone.material, ct=ct)
