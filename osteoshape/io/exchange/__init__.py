"""Poses to and from other programs, whose files have no status."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from osteoshape.errors import InputError
from osteoshape.io.exchange.autoscoper_poses import write_tra
from osteoshape.io.exchange.importing import IMPORT_SUFFIXES, import_poses
from osteoshape.io.exchange.jointtrack import uses_denver_frame, write_jointtrack
from osteoshape.io.exchange.opensim import write_mot
from osteoshape.io.exchange.pose_lines import DOUBTFUL_MARK, Track, lined_frames
from osteoshape.io.exchange.transform_sequences import write_transform_sequence
from osteoshape.io.files.atomic import atomic_folder
from osteoshape.io.meshes.writer import file_stems, write_ply
from osteoshape.kinematics.analysis import analyse_motion
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.trial import Trial

__all__ = ["IMPORT_SUFFIXES", "POSE_FORMATS", "Exported", "export_poses", "import_poses"]

POSE_FORMATS = {
    "tra": "Autoscoper",
    "jts": "JointTrack",
    "jtak": "JointTrack Auto",
    "slicer": "Slicer transform sequences",
    "mot": "OpenSim joint angles",
}
_NOTES = {
    "slicer": "Load each .seq.mrb as a Sequence. In a gap, Slicer shows a neighbouring pose.",
    "mot": "The columns are named after the joints here, not after an OpenSim model's coordinates.",
}


@dataclass(frozen=True)
class Exported:
    """The names of the files written, and what the user should know of them."""

    files: list[str]
    notes: list[str]


def export_poses(
    folder: Path,
    trial: Trial,
    fits: Sequence[Fit],
    format: str,
    *,
    rate: float | None = None,
    doubtful: bool = False,
    unit_mm: float | None = None,
) -> Exported:
    """Write the ok poses in one of `POSE_FORMATS`, and gaps for the rest.

    Args:
        rate: Frames a second, for "mot", in place of the trial's own times.
        doubtful: Write doubtful poses too, in files whose names say so.
        unit_mm: The length of the file's unit, for "tra". By default it is that of an Autoscoper
            trial, or else 1.
    """
    if format not in POSE_FORMATS:
        raise InputError(f"the format must be one of {', '.join(POSE_FORMATS)}, not {format!r}")
    if unit_mm not in (None, 1) and format != "tra":
        raise InputError("only .tra files have a choice of units")
    kept = {Status.OK, Status.DOUBTFUL} if doubtful else {Status.OK}
    mark = DOUBTFUL_MARK if doubtful else ""
    tracks = {bone.name: _track(trial, fits, bone.name, kept) for bone in trial.bones}
    notes = [_count(name, track, fits, doubtful) for name, track in tracks.items()]
    if all(pose is None for track in tracks.values() for pose in track):
        raise InputError(f"there is no pose to export ({'; '.join(notes)})")
    # Autoscoper keeps the poses of all a study's trials in one folder, under their own names.
    adding = format == "tra" and any(bone.tra_name for bone in trial.bones)
    with atomic_folder(folder, f"export {format}{mark}", adding=adding) as staging:
        if format == "mot":
            notes += _write_angles(staging / f"kinematics{mark}.mot", trial, fits, rate, kept)
        else:
            fitted = {fit.bone: fit.surface for fit in fits if fit.surface}
            names = [(format == "tra" and bone.tra_name) or bone.name for bone in trial.bones]
            stems = file_stems(names if len(set(names)) == len(names) else tracks)
            for bone, stem in zip(trial.bones, stems.values(), strict=True):
                track, base = tracks[bone.name], f"{stem}{mark}"
                lines = [track[frame] for frame in lined_frames(trial)]
                if format == "tra":
                    write_tra(staging / f"{base}.tra", lines, unit_mm or bone.tra_unit_mm)
                elif format == "slicer":
                    write_transform_sequence(staging / f"{base}.seq.mrb", track, bone.space)
                    write_ply(
                        staging / f"{stem}-model.ply", fitted.get(bone.name, bone.mesh), bone.space
                    )
                else:
                    write_jointtrack(staging / f"{base}.{format}", lines, trial.views[0].camera)
        files = sorted(file.name for file in staging.iterdir())
    return Exported(files, [*notes, _advice(trial, format)])


def _advice(trial: Trial, format: str) -> str:
    """How to load the files in the other program."""
    if format in _NOTES:
        return _NOTES[format]
    if format != "tra":
        kind = "MayaCam 2.0" if uses_denver_frame(trial.views[0].camera) else "JointTrack"
        return f"Load them with the frames of the first view, and its calibration as a {kind} file."
    if all(bone.tra_name for bone in trial.bones):
        return "Autoscoper loads these from the folder named Tracking beside its .cfg."
    return "The poses start from the numbers of the trial's models. Autoscoper needs its volumes'."


def _track(trial: Trial, fits: Sequence[Fit], bone: str, kept: Collection[Status]) -> Track:
    poses = {fit.frame: fit.pose for fit in fits if fit.bone == bone and fit.status in kept}
    return [poses.get(frame) for frame in range(trial.frame_count)]


def _count(bone: str, track: Track, fits: Sequence[Fit], doubtful: bool) -> str:
    line = f"{bone}: {sum(pose is not None for pose in track)} of {len(track)} frames"
    if doubts := sum(fit.bone == bone and fit.status is Status.DOUBTFUL for fit in fits):
        line += f", {doubts} doubtful {'among them' if doubtful else 'left out'}"
    return line


def _write_angles(
    path: Path, trial: Trial, fits: Sequence[Fit], rate: float | None, kept: Collection[Status]
) -> Sequence[str]:
    from osteoshape.io.trials.views import times_at_rate  # Slicer lacks its image readers.

    if len(trial.bones) < 2:
        raise InputError("a joint needs two bones, and the trial has one")
    times = trial.times if rate is None else times_at_rate(trial.views[0], rate)
    if times is None:
        raise InputError(
            "a .mot file needs times, and the frames have none: "
            "give the frame rate, with --rate or as `rate` in the trial"
        )
    motion = analyse_motion(trial, fits)
    write_mot(path, motion, times, kept)
    return motion.notes
