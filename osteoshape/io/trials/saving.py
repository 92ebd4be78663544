"""Any trial, written as a folder that needs no other file."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from osteoshape.errors import InputError
from osteoshape.geometry.spaces import between
from osteoshape.geometry.volume import Volume
from osteoshape.io.calibration import write_camera
from osteoshape.io.files.atomic import atomic_folder, write_text
from osteoshape.io.files.ledger import users_files
from osteoshape.io.files.reading import naming_output
from osteoshape.io.files.tables import write_rows
from osteoshape.io.images.volumes import write_volume
from osteoshape.io.meshes.writer import file_stems, write_ply
from osteoshape.io.models.shape_models import write_shape_model
from osteoshape.io.trials.axes import write_axes
from osteoshape.io.trials.events import event_keys
from osteoshape.io.trials.joints import Keys, joint_keys
from osteoshape.registration.shape_model.modelled_bone import shape_model_of
from osteoshape.registration.trial import Bone, Outline, Trial, View

TRIAL_FILE = "trial.toml"


def write_trial(folder: Path, trial: Trial) -> Path:
    """Returns the trial file. The frames are written as they are tracked: already corrected."""
    require_no_users_files(folder)
    times = trial.times
    rate = None if times is None or len(times) < 2 else (len(times) - 1) / float(np.ptp(times))
    top: Keys = {
        "side": trial.side,
        "rate": rate and round(float(rate), 6),
        "frames": trial.frame_range,
        "hold_rig": trial.hold_rig or None,
    }
    views = file_stems(view.name for view in trial.views)
    bones = file_stems(bone.name for bone in trial.bones)
    with atomic_folder(folder, "trial") as staging:
        joints, tables = joint_keys(staging, trial)
        parts = [_lines(top | joints | event_keys(trial.events, trial.frame_count, rate))]
        for name in "views", "bones":
            (staging / name).mkdir()
        for view, stem in zip(trial.views, views.values(), strict=True):
            parts.append("[[view]]\n" + _lines(_write_view(staging, f"views/{stem}", view, bones)))
        for bone in trial.bones:
            keys = _write_bone(staging, f"bones/{bones[bone.name]}", bone)
            if surface := trial.joint_setup.surfaces.get(bone.name):
                name = keys["cartilage"] = f"bones/{bones[bone.name]}.layer.ply"
                write_ply(staging / name, surface, bone.space)
            parts.append("[[bone]]\n" + _lines(keys))
        parts += [f"[[{key}]]\n" + _lines(each) for key in tables for each in tables[key]]
        write_text(staging / TRIAL_FILE, "\n".join(filter(None, parts)))
    return folder / TRIAL_FILE


def require_no_users_files(folder: Path) -> None:
    with naming_output(folder):
        for name in users_files(folder):
            raise InputError(
                f"{name} is your own file or has been edited, so nothing was written; "
                "choose another folder"
            )


def _write_view(folder: Path, stem: str, view: View, bones: Mapping[str, str]) -> Keys:
    keys: Keys = {"calibration": f"{stem}.txt", "units": "mm", "frames": stem, "delay": view.delay}
    keys["numbering"] = "names"
    write_camera(folder / f"{stem}.txt", view.camera)
    (folder / stem).mkdir()
    for frame, image in enumerate(view.frames):
        if frame not in view.numbering.missing:
            tifffile.imwrite(folder / stem / f"{frame:06}.tif", image, compression="zlib")
    for bone, outlines in view.outlines.items():
        name = keys[f"outlines.{_value(bone)}"] = f"outlines/{Path(stem).name}/{bones[bone]}"
        (folder / name).mkdir(parents=True)
        for frame, outline in outlines.items():
            _write_outline(folder / name / f"{frame:06}", outline)
    return keys


def _write_outline(stem: Path, outline: Outline) -> None:
    if outline.mask is not None:
        Image.fromarray(np.uint8(255) * (outline.mask != 0)).save(stem.with_suffix(".png"))
    else:
        rows: list[list[float]] = []
        for curve in outline.curves:
            rows += [*curve.tolist(), []]
        write_rows(stem.with_suffix(".csv"), [["u", "v"], *rows[:-1]])


def _write_bone(folder: Path, stem: str, bone: Bone) -> Keys:
    model = f"{stem}.ply" if bone.modes is None else f"{stem}.npz"
    keys: Keys = {"name": bone.name, "model": model}
    to_lps = between(bone.space, "LPS")
    if bone.modes is None:
        write_ply(folder / model, bone.mesh, bone.space)
        keys["material"] = None if bone.material == "auto" else bone.material
    else:
        write_shape_model(folder / model, shape_model_of(bone))
    if bone.ct is not None:
        name = keys["ct"] = f"{stem}.nrrd"
        write_volume(folder / name, Volume(bone.ct.voxels, to_lps @ bone.ct.affine))
    if bone.axes is not None:
        name = keys["axes"] = f"{stem}.mrk.json"
        write_axes(folder / name, to_lps @ bone.axes)
    if bone.start is not None:
        keys |= {"start": bone.start[:3].tolist(), "start_frame": bone.start_frame}
    return keys


def _lines(keys: Keys) -> str:
    return "".join(f"{key} = {_value(v)}\n" for key, v in keys.items() if v is not None)


def _value(value: object) -> str:
    """JSON's texts, numbers, truths and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False)
