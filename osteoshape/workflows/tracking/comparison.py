"""Comparing two tracks of the same bones, or two tables of joint curves."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.io.files.atomic import atomic_folder
from osteoshape.io.files.reading import guards_inputs, naming
from osteoshape.io.files.tables import write_rows
from osteoshape.io.output.kinematics import joint_columns
from osteoshape.io.poses import fingerprints, read_fingerprints, read_poses
from osteoshape.kinematics.agreement import (
    CURVE_FIGURES,
    FIGURES,
    Agreement,
    CurveAgreement,
    compare_curves,
    compare_tracks,
)
from osteoshape.kinematics.study.sampling import OUTER_ANGLES, CurveName, reported_curves
from osteoshape.registration.fit import Fit
from osteoshape.registration.trial import Trial
from osteoshape.workflows.tracking.models import Models, require_models_of, require_same_models
from osteoshape.workflows.tracking.names import AGREEMENT, AGREEMENT_REPORT, JOINT_AGREEMENT
from osteoshape.workflows.tracking.result import TrackingResult

Given = str | Path | TrackingResult


@dataclass(frozen=True, eq=False)
class AgreementResult:
    """`note` says at which point the shifts were measured, and what was left out."""

    bones: list[Agreement]
    note: str
    title: str
    joints: list[CurveAgreement] = field(default_factory=list)

    @guards_inputs
    def save(self, folder: str | Path) -> None:
        """Write what `osteoshape compare` writes."""
        from osteoshape.report.kinematics.agreement import write_agreement_report

        rows: list[list[str | float]] = [["bone", "quantity", "frames", *FIGURES]]
        for each in self.bones:
            rows += [[each.bone, k, len(each.frames), *row] for k, row in each.summary().items()]
        curves: list[list[str | float]] = [["joint", "curve", "frames", *CURVE_FIGURES]]
        curves += [[c.joint, c.curve, len(c.frames), *c.summary().values()] for c in self.joints]
        with atomic_folder(Path(folder), "compare") as staging:
            for name, table in (AGREEMENT, rows), (JOINT_AGREEMENT, curves):
                if table[1:]:
                    write_rows(staging / name, table)
            report = staging / AGREEMENT_REPORT
            write_agreement_report(report, self.bones, self.joints, self.title, self.note)


@guards_inputs
def compare_poses(
    first: str | Path | TrackingResult,
    second: str | Path | TrackingResult,
    trial: str | Path | Trial | None = None,
    *,
    doubtful: bool = False,
) -> AgreementResult:
    """Find the bias and the 95% limits of agreement (Bland–Altman) of `first` less `second`.

    Parameters
    ----------
    first, second : str, Path or TrackingResult
        Poses of the same models in the same world. Those of different models are refused.
        Either may instead be a table of joint curves, like `kinematics.csv`, from any world.
    trial : str, Path or Trial, optional
        Gives the models' centres, at which shifts are measured, if the tables lack them.
        With it, or with a result, the joints' curves of the poses are compared too.
    doubtful : bool
        Whether to compare doubtful and filled frames too.

    Returns
    -------
    AgreementResult
        It has `save(folder)`, and each of its `bones` has `bias` (6,), `limits` (2, 6) and
        `differences` (frames, 6). The columns are shifts in mm and then rotations in degrees,
        along the world's x, y and z. Each of its `joints` has a `joint`, a `curve`, `differences`
        (frames,) and a `summary()`.

    Examples
    --------
    >>> result = osteoshape.read_tracking("knee/trial.toml", "knee/reference.csv")
    >>> agreement = osteoshape.compare_poses(result, "knee/reference.csv")
    >>> np.allclose(agreement.bones[0].bias, 0)
    True
    >>> agreement.save("agreement")
    """
    sides, results = (first, second), [g for g in (first, second) if isinstance(g, TrackingResult)]
    if trial:
        from osteoshape.workflows.tracking.reading import opened_trial  # Slicer lacks its readers.

        trial = opened_trial(trial)[0]
    own_trial = trial or (results[0].trial if results else None)
    assert isinstance(own_trial, Trial | None)
    if any(map(_holds_curves, sides)):
        joints, note = _compare_joints(sides, own_trial, doubtful)
        if not joints:
            raise InputError(f"{' and '.join(map(_label, sides))}: {note}")
        return AgreementResult(
            [], f"The first less the second. {note}".strip(), _title(sides), joints
        )
    result = _compare_bones(sides, own_trial if trial else None, doubtful)
    if own_trial is None or len(own_trial.bones) < 2:
        hint = (
            " Give --trial to compare the joints' curves too."
            if not own_trial and result.bones[1:]
            else ""
        )
        return replace(result, note=result.note + hint)
    try:
        joints, note = _compare_joints(sides, own_trial, doubtful)
    except InputError as error:
        joints, note = [], f"The joints are not compared: {error}."
    return replace(result, joints=joints, note=f"{result.note} {note}".strip())


def _compare_bones(sides: Sequence[Given], trial: Trial | None, doubtful: bool) -> AgreementResult:
    tracks = list(map(_Track.of, sides))
    bones = [{fit.bone for fit in track.fits} for track in tracks]
    models = {**tracks[1].models, **tracks[0].models}
    centres = {name: model.centre for name, model in models.items()}
    if trial:
        for track in tracks:
            with naming(Path(track.label)):
                require_models_of(trial, track.models)
        centres = {bone.name: bone.mesh.centre for bone in trial.bones} | centres
    known = centres if trial or bones[0] & bones[1] <= centres.keys() else None
    try:
        refitted = require_same_models(tracks[0].models, tracks[1].models)
        agreements = compare_tracks(tracks[0].fits, tracks[1].fits, known, doubtful)
    except InputError as error:
        raise InputError(f"{tracks[0].label} and {tracks[1].label}: {error}") from error
    note = "The first track less the second, along the calibration's axes, at each model's "
    if known is not None:
        note += "centre."
    else:
        note += "origin. If that is far from the bone, turns inflate the shifts: give --trial."
    if skipped := (bones[0] | bones[1]) - {each.bone for each in agreements}:
        note += f" Too few frames in common to compare: {', '.join(sorted(skipped))}."
    note = " ".join([note, *refitted])
    return AgreementResult(agreements, note, _title(sides))


def _compare_joints(
    sides: Sequence[Given], trial: Trial | None, doubtful: bool
) -> tuple[list[CurveAgreement], str]:
    """The curves, and a note. Both tracks get the same axes, which then add no difference."""
    from osteoshape.io.output.cohort import read_curve_table
    from osteoshape.workflows.tracking.reading import read_tracking

    curves, axes = [], next((g.axes for g in sides if isinstance(g, TrackingResult)), {})
    for given in sides:
        if not isinstance(given, TrackingResult):
            if _holds_curves(given):
                curves.append(reported_curves(read_curve_table(Path(given), None, doubtful).curves))
                continue
            if trial is None:
                raise InputError(f"{given} holds poses and the other table curves: give --trial")
            given = read_tracking(trial, given)
        rigid = {b.name for b in given.trial.bones if b.modes is None}
        shared = {name: frame for name, frame in axes.items() if name in rigid}
        curves.append(
            _curves_of(replace(given, smooth=False, axes={**given.axes, **shared}), doubtful)
        )
    joints = compare_curves(*curves)
    names = [list(dict.fromkeys(joint for joint, _ in each)) for each in curves]
    if not joints:
        have = " against ".join(", ".join(each) or "none" for each in names)
        return [], f"No curve has the same joint, name and three frames in both ({have})."
    skipped = sorted({*names[0], *names[1]} - {each.joint for each in joints})
    return joints, f"Not in enough frames of both: {', '.join(skipped)}." if skipped else ""


def _curves_of(result: TrackingResult, doubtful: bool) -> dict[CurveName, Floats]:
    motion, curves = result.kinematics(), {}
    for joint in motion.joints:
        rows = joint.placed if doubtful else joint.ok & ~joint.filled
        for name, values in joint_columns(motion, joint).items():
            if name.endswith(("_deg", "_mm")):
                locked = joint.gimbal_lock if name in OUTER_ANGLES else None
                kept = rows if locked is None else rows & ~locked
                curves[joint.name, name] = np.full(result.trial.frame_count, np.nan)
                curves[joint.name, name][joint.frames[kept]] = values[kept]
    return curves


def _holds_curves(given: Given) -> bool:
    from osteoshape.io.output.cohort import holds_curves  # Slicer lacks its libraries.

    return not isinstance(given, TrackingResult) and holds_curves(Path(given))


def _label(given: Given) -> str:
    return f"the poses of {given.title}" if isinstance(given, TrackingResult) else str(given)


def _title(sides: Sequence[Given]) -> str:
    """It has no folders, which may be named after a patient."""
    return " − ".join(g.title if isinstance(g, TrackingResult) else Path(g).name for g in sides)


@dataclass(frozen=True, eq=False)
class _Track:
    fits: Sequence[Fit]
    models: Models
    label: str  # For errors.

    @classmethod
    def of(cls, given: str | Path | TrackingResult) -> "_Track":
        if isinstance(given, TrackingResult):
            return cls(given.fits, fingerprints(given.fits, given.trial.bones), _label(given))
        path = Path(given)
        return cls(read_poses(path), read_fingerprints(path), _label(given))
