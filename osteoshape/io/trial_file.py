"""The trial file: TOML that names a recording's calibrations, frames and models."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from osteoshape.errors import InputError
from osteoshape.geometry.spaces import between
from osteoshape.geometry.volume import Volume
from osteoshape.io.files.reading import guards_inputs, naming, read_text
from osteoshape.io.files.toml_table import TomlTable
from osteoshape.io.meshes.bone_surfaces import ModelReader
from osteoshape.io.models.shape_models import read_shape_model
from osteoshape.io.shipped import shipped_bone
from osteoshape.io.trials.autoscoper import read_autoscoper_trial
from osteoshape.io.trials.autoscoper_volume import (
    TIFF_SUFFIXES,
    autoscoper_bone,
    checked_flips,
    checked_spacing,
    read_autoscoper_volume,
)
from osteoshape.io.trials.axes import read_axes_of
from osteoshape.io.trials.events import EVENT_KEYS, read_events
from osteoshape.io.trials.joints import SURFACE_KEYS, TRIAL_KEYS, read_joint_setup
from osteoshape.io.trials.segmented_bones import SegmentingReader
from osteoshape.io.trials.view_tables import read_views
from osteoshape.io.trials.views import times_at_rate
from osteoshape.registration.shape_model.modelled_bone import modelled_bone
from osteoshape.registration.trial import Bone, Side, Trial, View

_TIFF_KEYS = ("voxel_size", "flip")
_MODEL_KEYS = ("model", "label", "ct", "material", *_TIFF_KEYS)
_BONE_KEYS = ("name", *_MODEL_KEYS, "start", "start_frame", "axes", *SURFACE_KEYS)
_KEYS = ("side", "rate", "frames", "hold_rig", *EVENT_KEYS, "view", "bone", *TRIAL_KEYS)
_SHIPPED = "shipped:"


@guards_inputs
def read_trial(path: str | Path, results: str | Path | None = None) -> Trial:
    """Read a trial file: its calibrations and models now, and its frames when they are needed.

    Parameters
    ----------
    path : str or Path
        A trial in TOML, or Autoscoper's `.cfg`.
    results : str or Path, optional
        A folder of the trial's results. A CT that was segmented for them is not segmented again.

    Returns
    -------
    Trial
        Each of its `views` has a `camera` and `frames`, which are (height, width) arrays. Each of
        its `bones` has a `name` and a `mesh` in millimetres.

    Examples
    --------
    >>> trial = osteoshape.read_trial("knee/trial.toml")
    >>> [bone.name for bone in trial.bones], trial.frame_count
    (['femur', 'tibia', 'patella'], 3)
    """
    path = Path(path)
    if path.suffix.lower() == ".cfg":
        return read_autoscoper_trial(path)
    with naming(path):
        trial = TomlTable(_parse(read_text(path)), _KEYS, "the trial")
        bones = trial.tables("bone", _BONE_KEYS)
        names = [bone.text("name") for bone in bones]
        models, side = SegmentingReader(Path(results) if results else None), _word(trial, "side")
        views = _timed(read_views(trial, path.parent, names), trial.optional("rate", float, int))
        times = next((view.times for view in views if view.times is not None), None)
        read = [_bone(bone, path.parent, models, side, len(views[0].frames)) for bone in bones]
        return Trial(
            views,
            read,
            side or models.found_side(names),
            bool(trial.optional("hold_rig", bool)),
            trial.optional("frames", list),
            events=read_events(trial, len(views[0].frames), times),
            joint_setup=read_joint_setup(trial, path.parent, read, bones),
        )


def _parse(text: str) -> dict[str, object]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = "; write paths with / or in single quotes" if "\\" in text else ""
        raise InputError(f"this is not valid TOML: {error}{hint}") from error


def _word(table: TomlTable, key: str) -> Any:
    """One of a few words, in any case."""
    text = table.optional(key, str)
    return text and text.strip().lower()


def _timed(views: list[View], rate: float | None) -> list[View]:
    if rate is None:
        return views
    # A video may state only the rate at which it plays, so `rate` overrules all but DICOM.
    if any(view.clinical and view.times is not None for view in views):
        raise InputError("the frames state their own times, so leave 'rate' out")
    return [replace(view, times=times_at_rate(view, rate)) for view in views]


def _bone(
    table: TomlTable, folder: Path, models: SegmentingReader, side: Side | None, frame_count: int
) -> Bone:
    frame = table.optional("start_frame", int)
    if frame is not None and table.optional("start", list) is None:
        raise InputError(f"{table.where} has a 'start_frame', so it needs a 'start' too")
    if frame is not None and not 0 <= frame < frame_count:
        raise InputError(f"'start_frame' in {table.where} must be from 0 to {frame_count - 1}")
    bone = replace(_modelled(table, folder, models, side), start_frame=frame)
    if table.optional("axes", str) is None:
        return bone
    return replace(bone, axes=read_axes_of(table.path("axes", folder), bone.mesh, bone.space))


def _modelled(table: TomlTable, folder: Path, models: SegmentingReader, side: Side | None) -> Bone:
    name, start = table.text("name"), table.optional("start", list)
    if table.optional("model", str) is None and table.optional("ct", str) is not None:
        for key in ("label", *_TIFF_KEYS):
            if table.optional(key, int, str, list) is not None:
                raise InputError(f"{table.where} has a {key!r}, so it needs a 'model' too")
        bone = models.segment(name, table.path("ct", folder), side)
        return replace(bone, start=start, material=_word(table, "material") or bone.material)
    model = table.text("model")
    if model.startswith(_SHIPPED) or model.lower().endswith(".npz"):
        for key in _MODEL_KEYS[1:]:
            if table.optional(key, int, str, list) is not None:
                raise InputError(
                    f"{key!r} in {table.where} does not apply to a shape model; leave it out"
                )
        if model.startswith(_SHIPPED):
            return shipped_bone(name, model.removeprefix(_SHIPPED), side, start)
        return modelled_bone(name, read_shape_model(table.path("model", folder)), start, side)
    bone = _rigid(table, folder, models)
    return replace(bone, start=start, material=_word(table, "material") or bone.material)


def _rigid(table: TomlTable, folder: Path, models: ModelReader) -> Bone:
    name, label = table.text("name"), table.optional("label", int, str)
    path = table.path("model", folder)
    scan = None if table.optional("ct", str) is None else table.path("ct", folder)
    if path.suffix.lower() in TIFF_SUFFIXES:
        if label is not None or scan not in (None, path):
            raise InputError(
                f"the model in {table.where} is an Autoscoper volume, which is its own CT; "
                "leave 'label' and 'ct' out"
            )
        return replace(autoscoper_bone(path, *_tiff_layout(table), "flip", str), name=name)
    if scan and scan.suffix.lower() in TIFF_SUFFIXES:
        mesh, space = models.read(path, label)
        ct = read_autoscoper_volume(scan, *_tiff_layout(table))
        return Bone(name, mesh, ct=ct.around(mesh.vertices), space=space)
    for key in _TIFF_KEYS:
        if table.optional(key, list) is not None:
            raise InputError(f"{key!r} in {table.where} applies to a TIFF volume; leave it out")
    if path == scan and label is None:
        mesh = models.read_masked(path)
        return Bone(name, mesh, ct=models.read_ct(path).around(mesh.vertices))
    mesh, space = models.read(path, label)
    if scan is None:
        return Bone(name, mesh, space=space)
    ct = models.read_ct(scan)
    in_space = Volume(ct.voxels, between("LPS", space) @ ct.affine)
    return Bone(name, mesh, ct=in_space.around(mesh.vertices), space=space)


def _tiff_layout(table: TomlTable) -> tuple[list[float], list[bool]]:
    spacing, flips = (table.optional(key, list) for key in _TIFF_KEYS)
    if spacing is None:
        raise InputError(
            f"a TIFF volume does not record its voxels' size, so {table.where} needs it in mm, "
            "as in voxel_size = [0.4, 0.4, 0.625]"
        )
    return (
        checked_spacing(spacing, f"'voxel_size' in {table.where}"),
        checked_flips([0, 0, 0] if flips is None else flips, f"'flip' in {table.where}"),
    )
